const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const count = whole.format;
export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
export const rate = (value) => (value > 0 && value < 0.05 ? "<0.1" : (value < 10 ? tenths : whole).format(value));
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

export function bytes(size) {
  const power = Math.floor(Math.log2(Math.max(size, 1)) / 10);
  return `${tenths.format(size / 1024 ** power)}\u00a0${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power]}`;
}

const units = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];

// duration gives the largest unit, and the next one too while that matters.
export function duration(millis) {
  const seconds = Math.floor(millis / 1000), at = units.findIndex(([, size]) => seconds >= size);
  if (at < 0) return millis > 0 ? "<1 s" : "0 s";
  const [unit, size] = units[at], [nextUnit, nextSize] = units[at + 1] ?? [];
  const many = Math.floor(seconds / size), rest = Math.floor((seconds % size) / nextSize);
  return many < 10 && rest > 0 ? `${many} ${unit} ${rest} ${nextUnit}` : `${count(many)} ${unit}`;
}

// clock gives a time of day in the reader's zone, with the date unless that is today's.
export function clock(millis) {
  const date = new Date(millis), time = date.toLocaleTimeString("en-GB");
  return date.toDateString() === new Date().toDateString() ? time : `${date.toLocaleDateString("en-GB", { day: "numeric", month: "short" })} ${time}`;
}
