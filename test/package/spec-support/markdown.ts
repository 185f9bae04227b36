import { readFileSync } from 'node:fs';

/** A page's fenced blocks in one language. `file` is the path in a block's first comment, if it has one. */
export function codeBlocks(page, language) {
  const blocks = readFileSync(page, 'utf8').matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, 'gms'));
  return [...blocks].map(([, code]) => ({ code, file: /^(?:\/\/|#) ([\w/.-]+\.\w+)\n/.exec(code)?.[1] }));
}

/** The anchors that GitHub and npm give a page's headings. */
export function anchorsOf(page) {
  const headings = [...readFileSync(page, 'utf8').matchAll(/^#+ (.+)$/gm)];
  return headings.map(([, text]) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}
