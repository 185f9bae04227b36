import { readdirSync, readFileSync } from 'node:fs';

interface DocComment {
  /** What stands before the first tag. */
  readonly text: string;
  readonly tags: Partial<Record<string, string>>;
  /** The line of code that follows the comment. */
  readonly line: string;
}

export const sourcesOf = (room: string) =>
  readdirSync(`libs/${room}/src`, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .sort()
    .map((name) => `libs/${room}/src/${name}`);

/** A file's doc comments. They are read as text, since TypeScript attaches none to a call in a list. */
export const commentsIn = (path: string): DocComment[] =>
  [...readFileSync(path, 'utf8').matchAll(/^ *\/\*\*([^]*?)\*\/\s*(.*)/gm)].map(([, body, line]) => {
    const [text, ...tags] = body!.replace(/\n *\*? ?/g, ' ').split(/ @(?=\w)/);
    const entries = tags.map((tag) => /(\w+)\s*(.*)/.exec(tag.trim())!.slice(1) as [string, string]);
    return { text: text!.trim(), tags: Object.fromEntries(entries), line: line! };
  });
