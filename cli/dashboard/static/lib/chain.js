/** A longer ledger is verified only when asked, since every event is hashed again. */
export const UNASKED_EVENTS_MAX = 20_000;
