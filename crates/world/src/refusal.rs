//! Why a rule said no. A refused action changes nothing.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the item is not there")]
    NoSuchItem,
    #[error("the target is too far away")]
    TooFar,
    #[error("the item does not fit")]
    NoSpace,
    #[error("that holster does not take this item")]
    WrongSlot,
    #[error("the player is dead")]
    Dead,
    #[error("the player is not dead")]
    NotDead,
    #[error("the player is arrested")]
    Arrested,
    #[error("the map's catalogue has no such asset")]
    UnknownAsset,
    #[error("a cosmetic item cannot be in a bag or on the ground")]
    Cosmetic,
    #[error("this item cannot be dropped by hand")]
    DropForbidden,
    #[error("the place is outside the world")]
    OutsideWorld,
    #[error("one action can touch the ground of one region only")]
    OtherRegion,
    #[error("the item is not clothing")]
    NotClothing,
    #[error("the action needs two different items")]
    SameItem,
    #[error("the items do not stack")]
    NotStackable,
    #[error("the amount is more than the item has, or than a stack holds")]
    BadAmount,
    #[error("the inventory holds as many bytes as one player may")]
    InventoryTooLarge,
    #[error("the barricade, structure or vehicle is not there")]
    NoSuchEntity,
    #[error("that cannot be done with this kind of thing")]
    WrongKind,
    #[error("players cannot open this container")]
    CannotBeOpened,
    #[error("the player is using a trunk")]
    UsingTrunk,
    #[error("the player cannot see it")]
    NoLineOfSight,
    #[error("it is locked to its owner and their group")]
    NoAccess,
    #[error("another player has it open")]
    Busy,
    #[error("the player does not have that container open")]
    NotOpen,
    #[error("it is that way already")]
    Unchanged,
    #[error("the map's hooks forbid it")]
    Vetoed,
    #[error("the region or vehicle holds as many barricades as it may")]
    TooManyEntities,
    #[error("the door has a lock that must be undone first")]
    DoorLocked,
    #[error("the item fits none of the door's locks")]
    WrongKey,
    /// Not an answer for the client: close what the player has open, and run the action again (STORE-5).
    #[error("the player's open container must be closed first")]
    CloseFirst,
}
