// The rules' refusals, in words.

/** @type {Record<Exclude<V1.Refusal, "REFUSAL_UNSPECIFIED">, string>} */
const WORDS = {
  REFUSAL_STALE_SESSION: "This player has logged in again, or out.",
  REFUSAL_SEQUENCE_TOO_OLD: "That action is too old to repeat.",
  REFUSAL_RATE_LIMITED: "That is too many actions at once.",
  REFUSAL_TOO_FAST: "You cannot move that fast.",
  REFUSAL_NO_SUCH_ITEM: "That item is not there any more.",
  REFUSAL_TOO_FAR: "That is too far away. Walk closer.",
  REFUSAL_NO_SPACE: "There is no room for that there.",
  REFUSAL_WRONG_SLOT: "That holster does not take this item.",
  REFUSAL_DEAD: "You are dead.",
  REFUSAL_NOT_DEAD: "You are not dead.",
  REFUSAL_ARRESTED: "You are under arrest.",
  REFUSAL_UNKNOWN_ASSET: "This map does not know that kind of item.",
  REFUSAL_COSMETIC: "A cosmetic cannot be carried.",
  REFUSAL_DROP_FORBIDDEN: "That item cannot be dropped.",
  REFUSAL_OUTSIDE_WORLD: "That is outside the world.",
  REFUSAL_OTHER_REGION: "That lies in another region.",
  REFUSAL_NOT_CLOTHING: "That cannot be worn.",
  REFUSAL_SAME_ITEM: "That takes two different items.",
  REFUSAL_NOT_STACKABLE: "Those items do not stack.",
  REFUSAL_BAD_AMOUNT: "That amount is too large.",
  REFUSAL_INVENTORY_TOO_LARGE: "You carry as much as a player may.",
  REFUSAL_NO_SUCH_ENTITY: "That is not there any more.",
  REFUSAL_WRONG_KIND: "That cannot be done with this kind of thing.",
  REFUSAL_CANNOT_BE_OPENED: "Players cannot open that.",
  REFUSAL_USING_TRUNK: "Close the trunk first.",
  REFUSAL_NO_LINE_OF_SIGHT: "Something is in the way.",
  REFUSAL_NO_ACCESS: "That is locked to its owner.",
  REFUSAL_BUSY: "Another player has that open.",
  REFUSAL_NOT_OPEN: "That container is not open any more.",
  REFUSAL_UNCHANGED: "That would change nothing.",
  REFUSAL_VETOED: "The map’s hooks forbid that.",
  REFUSAL_TOO_MANY_ENTITIES: "Nothing more can be built here.",
  REFUSAL_DOOR_LOCKED: "The door is locked.",
  REFUSAL_WRONG_KEY: "That fits none of the door’s locks.",
};

/** A newer server may know more of them. @param {V1.Refusal} refusal */
export const inWords = (refusal) => String(Reflect.get(WORDS, refusal) ?? `That was refused: ${refusal}.`);
