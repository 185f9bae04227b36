export const LANGUAGES = ['en-US', 'zh-CN'] as const;
export type Language = (typeof LANGUAGES)[number];

/** Both languages, the preferred one first. */
export const languagesFrom = (preferred: Language): Language[] => [
  preferred,
  ...LANGUAGES.filter((language) => language !== preferred),
];

/** A name or path without the differences that people's typing brings: letter case, and `_` for `-`. */
export const folded = (name: string) => name.trim().toLowerCase().replaceAll('_', '-');
