/**
 * True for an answer to read as server-sent events. OpenAN's Spring starter gives its streams no Content-Type, and a
 * gateway may fill that in with `text/plain`, so those count where a stream was asked for.
 */
export function isEventStream(headers: Readonly<Record<string, unknown>>, wasAskedFor = false): boolean {
  const { 'content-type': type = 'text/plain' } = headers;
  return (wasAskedFor ? /^text\/(event-stream|plain)/i : /^text\/event-stream/i).test(String(type));
}
