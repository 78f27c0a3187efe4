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
}
