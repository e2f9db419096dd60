// Where each slider can stand, and where it does.

import { isoOf, microsOf, minuteOf, turningPoints } from "./time.js";

export function validStops(present, picture, at, nowWord) {
  const facts = [...present.facts.values(), ...picture.facts.values()];
  const times = [...new Set([...turningPoints(facts), present.now, at])].sort((a, b) => a - b);
  const stops = times.map((time) => ({
    at: time,
    value: time === present.now && picture.seq === present.seq ? null : isoOf(time),
    text: time === present.now && nowWord ? `${nowWord}, ${minuteOf(time)}` : minuteOf(time),
  }));
  return [stops, times.indexOf(at)];
}

export function knownStops(present, picture) {
  const commits = new Map([[picture.seq, isoOf(picture.now)], ...picture.commits, ...present.commits]);
  const seqs = [...commits.keys()].sort((a, b) => a - b);
  const stops = seqs.map((seq) => {
    const at = microsOf(commits.get(seq));
    return { at, value: seq === present.seq ? null : seq, text: `${minuteOf(at)} · @${seq}` };
  });
  return [stops, seqs.indexOf(picture.seq)];
}
