import { A2atError } from '../../protocol/src/index.js';

/** Runs a dynamic import. Where a package is missing, the error names the feature and the `npm install` to run. */
export async function loadOptionalPeer<T>(feature: string, packages: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code !== 'ERR_MODULE_NOT_FOUND' && code !== 'MODULE_NOT_FOUND') throw cause;
    throw new A2atError('dependency.missing', `${feature} needs more packages. Run: npm install ${packages}`, {
      cause,
    });
  }
}
