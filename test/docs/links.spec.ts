import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PAGES } from '../../scripts/reference/generated.js';

const proseOf = (page) => readFileSync(page, 'utf8').replace(/^ *```[^]*?^ *```/gm, '');
const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)]*))?\)/g)].map(([link, path, anchor]) => ({
    link,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

/** As GitHub makes them. */
function anchorsOf(page) {
  const slugs = [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

it.each(PAGES)('each link of %s leads to a file, and to a heading that it has', (page) => {
  const leadsNowhere = ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  expect(
    linksOf(page)
      .filter(leadsNowhere)
      .map(({ link }) => link),
  ).toEqual([]);
});

it('the README leads to every page', () => {
  const linked = ['README.md', ...linksOf('README.md').map(({ target }) => target)];
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual([]);
});
