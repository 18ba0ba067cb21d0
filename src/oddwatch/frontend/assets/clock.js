// The cameras' clock, which may change to or from summer time within the footage.

const clock = {
  offsets: [[0, 0]], // since when, and how far from UTC

  offsetAt(time) { return (this.offsets.findLast(([since]) => since <= time) ?? this.offsets[0])[1]; },

  /** Every moment at which the clock reads `local`: two, in the hour that is repeated. */
  moments(local) {
    const all = [...new Set(this.offsets.map(([, offset]) => local - offset))].sort((a, b) => a - b);
    const real = all.filter((time) => time + this.offsetAt(time) === local);
    return real.length ? real : all.slice(-1);
  },

  format(time, pattern = "{YYYY}-{MM}-{DD} {HH}:{mm}:{ss}") {
    const [, YYYY, MM, DD, HH, mm, ss] = new Date((time + this.offsetAt(time)) * 1000).toISOString().match(/(\d+)-(\d+)-(\d+)T(\d+):(\d+):(\d+)/);
    const parts = { YYYY, MM, DD, HH, mm, ss, D: +DD, MMM: "JanFebMarAprMayJunJulAugSepOctNovDec".substr(3 * MM - 3, 3) };
    return pattern.replace(/\{(\w+)}/g, (_, name) => parts[name]);
  },

  /** The moments at which it reads a multiple of `step`. */
  ticks(from, to, step) {
    const ticks = this.offsets.flatMap(([, offset]) => {
      const first = Math.ceil((from + offset) / step) * step - offset;
      return Array.from({ length: Math.max(Math.floor((to - first) / step) + 1, 0) }, (_, n) => first + n * step)
        .filter((time) => this.offsetAt(time) === offset);
    });
    return [...new Set(ticks)].sort((a, b) => a - b);
  },
};

/** Of an event or a match. */
function when({ start_time, start_s }) {
  if (!start_time) return position(start_s);
  const [, day, time, zone] = start_time.match(/(.*)T([\d:]+)[.\d]*(.*)/);
  return `${day} ${time} ${zone === "Z" ? "UTC" : zone}`;
}
