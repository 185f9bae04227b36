import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describeIf } from './skipping.js';

const root = new URL('../../../shared/data/', import.meta.url);

/** A path in the folder of outside files, which sits beside the checkout and is read in place. */
export const sharedData = (path = '') => fileURLToPath(new URL(path, root));

export const hasSharedData = existsSync(root);

/** `describe`, skipped visibly where the folder of outside files is absent. */
export const describeWithSharedData = describeIf(hasSharedData, '../shared/data');
