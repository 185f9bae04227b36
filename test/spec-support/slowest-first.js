import Sequencer from '@jest/test-sequencer';

const SLOWEST_FIRST = ['test/package/', 'test/durable/', 'test/cluster/', ''];
const rankOf = ({ path }) => SLOWEST_FIRST.findIndex((folder) => path.replaceAll('\\', '/').includes(folder));

/** Starts the suites that install packages or boot replicas first, so that no worker idles while one of them ends. */
export default class SlowestFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => rankOf(a) - rankOf(b));
  }
}
