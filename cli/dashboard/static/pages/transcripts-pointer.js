// `transcript://ID/PLACE@MACHINE`. Only the id is always there.

const POINTER = /^(transcript:\/\/[0-9a-f]{16})(?:\/(\d{1,9}))?(@[0-9a-f]{16})?$/;

export const placeOf = (pointer) => Number(pointer.match(POINTER)?.[2] ?? 0);

/** The pointer without its place, or null if it is none. */
export const conversationOf = (pointer) => (POINTER.test(pointer) ? pointer.replace(POINTER, "$1$3") : null);

export const pointerAt = (pointer, place) => pointer.replace(POINTER, `$1/${place}$3`);

/** For the page of get_session that starts at the place. */
export const cursorAt = (pointer, place, limit) => `${pointer.match(/[0-9a-f]{16}/)[0]}.${place}.${limit}`;
