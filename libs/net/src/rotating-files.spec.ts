import { jest } from '@jest/globals';
import { recordingLogger } from '../../../test/spec-support/logger.js';
import { scratchFolder } from '../../../test/spec-support/scratch.js';
import { RotatingFiles } from './index.js';

const scratch = scratchFolder();
afterEach(() => jest.restoreAllMocks());

it('looks once a second, and tries a failed load again without logging it twice', () => {
  const now = jest.spyOn(performance, 'now').mockReturnValue(0);
  const loads = ['first', undefined, undefined, 'second'];
  const load = () => {
    const value = loads.shift();
    if (!value) throw new Error('Too many open files');
    return value;
  };
  const logger = recordingLogger();
  const files = new RotatingFiles([scratch.write('file', 'a')], load, logger);
  scratch.write('file', 'changed');
  const at = (ms) => (now.mockReturnValue(ms), files.current());
  expect([999, 1000, 2000, 2999, 3000, 4000].map(at)).toEqual(['first', 'first', 'first', 'first', 'second', 'second']);
  expect(logger.lines.map((line) => line.split(' ')[0])).toEqual(['RELOAD_FAILED', 'FILES_RELOADED']);
});
