/** A logger that keeps the lines of every level. `tagged` gives those that start with a tag. */
export function recordingLogger() {
  const lines = [];
  const write = (line) => void lines.push(line);
  const tagged = (tag) => lines.filter((line) => line.startsWith(tag));
  return { lines, tagged, debug: write, info: write, warn: write, error: write };
}
