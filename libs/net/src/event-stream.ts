/**
 * True if a response is to be read as server-sent events. OpenAN's Spring starter gives its streams no Content-Type,
 * and a gateway may fill in `text/plain`, so both count as a stream where the request asked for one.
 */
export function isEventStream(headers: Readonly<Record<string, unknown>>, wasAskedFor = false): boolean {
  const { 'content-type': type = 'text/plain' } = headers;
  return (wasAskedFor ? /^text\/(event-stream|plain)/i : /^text\/event-stream/i).test(String(type));
}
