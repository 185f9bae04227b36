import { boolean, secret, texts } from '../setting.js';

const MIN_KEY_BYTES = 32;

/** The keys under `orchestration.dispatch`. */
export const dispatchSection = {
  enabled: boolean("Run the PSOP that the center's message chooses, and stream the events that it draws.").or(false),
  key: secret(`The center's OPENAN_CENTER_DISPATCH_KEY, of ${MIN_KEY_BYTES} bytes or more, which checks its proof.`),
  callers: texts('The callers who are trusted as the center is, without a proof: `id`, or `tenant/id`.'),
};

export const isShortKey = (key: string | undefined) => !!key && Buffer.byteLength(key) < MIN_KEY_BYTES;

export const SHORT_KEY_FIX = `use ${MIN_KEY_BYTES} bytes or more, as the center does`;
