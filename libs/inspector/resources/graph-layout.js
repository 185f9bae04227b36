// Steps stand on a grid, each in a later column than those before it. Columns wrap into bands, as words do into lines,
// and a tall column is split, so that the whole graph takes the shape of its frame.

const STEP_WIDTH = 196;
const GAP_X = 44;
const GAP_Y = 20;
const PITCH_X = STEP_WIDTH + GAP_X;
/** A rank of up to this many steps stays one column. */
const UNSPLIT_ROWS = 12;
const LINE_HEIGHT = 17;
/** The width of a line of a step's name. A Chinese character takes two columns. */
const COLUMNS_PER_LINE = 25;
const MAX_LINES = 4;
/** Wrapping makes a graph harder to follow, so a wrapped layout's scale is weighted down by this factor. */
const WRAP_COST = 0.9;
const GROUP_PADDING = 8;
const GROUP_TITLE = 20;

/** @typedef {{ name: string, next: readonly { to: number }[] }} Step */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box */
/** @typedef {Box & { count: number }} Group The box around a rank that was split. */
/** @typedef {Box & { group?: Group }} Cell */
/** @typedef {{ steps: number[], columns: number, rows: number }} Block */

/** @param {readonly Step[]} steps @param {{ width: number, height: number }} frame */
export function layoutOf(steps, frame) {
  const widest = Math.max(...steps.map(({ name }) => name.length + (name.match(/[\u2e80-\uffff]/g)?.length ?? 0)));
  const lines = Math.min(MAX_LINES, Math.ceil(widest / COLUMNS_PER_LINE));
  const stepHeight = 32 + lines * LINE_HEIGHT;
  const ranks = ranksOf(steps);
  const tallest = Math.max(...ranks.map(({ length }) => length));
  let best = { score: 0, bands: /** @type {Block[][]} */ ([]) };
  for (const maxRows of shrinking(tallest)) {
    const blocks = ranks.map((rank) => {
      const columns = rank.length > UNSPLIT_ROWS ? Math.ceil(rank.length / maxRows) : 1;
      return { steps: rank, columns, rows: Math.ceil(rank.length / columns) };
    });
    for (const maxColumns of shrinking(columnsOf(blocks))) {
      const bands = wrapped(blocks, maxColumns);
      const { width, height } = sizeOf(bands, stepHeight);
      const cost = (bands.length > 1 ? WRAP_COST : 1) * (maxRows < tallest ? WRAP_COST ** 2 : 1);
      const score = Math.min(1, frame.width / width, frame.height / height) * cost;
      if (score > best.score) best = { score, bands };
    }
  }
  return { ...sizeOf(best.bands, stepHeight), ...place(best.bands, stepHeight), lines };
}

/** An edge's SVG paths. One that cannot go straight across keeps to the gaps, so it passes under no step. */
export function pathOf(/** @type {Box} */ from, /** @type {Box | undefined} */ to) {
  const [x, y] = [from.x + from.width, from.y + from.height / 2];
  if (!to) return { line: `M${x} ${y + 14}h7`, head: `M${x + 7} ${y + 11}h6v6h-6z` };
  if (to.x === from.x && to.y - from.y === from.height + GAP_Y) {
    const middle = from.x + STEP_WIDTH / 2;
    return { line: `M${middle} ${from.y + from.height}V${to.y - 6}`, head: `M${middle} ${to.y}l-4 -7h8z` };
  }
  const [toX, toY] = [to.x - 6, to.y + to.height / 2];
  const line =
    to.x > x && to.x - x <= GAP_X
      ? `M${x} ${y}C${x + GAP_X / 2} ${y} ${toX - GAP_X / 2} ${toY} ${toX} ${toY}`
      : `M${x} ${y}h${GAP_X / 2 - 4}V${to.y - GAP_Y / 2}H${to.x - GAP_X / 2 + 4}V${toY}H${toX}`;
  return { line, head: `M${to.x} ${toY}l-7 -4v8z` };
}

/** @param {Block[][]} bands @param {number} stepHeight */
function place(bands, stepHeight) {
  const [cells, groups] = [/** @type {Cell[]} */ ([]), /** @type {Group[]} */ ([])];
  const pitchY = stepHeight + GAP_Y;
  let top = GAP_Y;
  for (const band of bands) {
    let x = GAP_X / 2;
    for (const { steps, columns, rows } of band) {
      const y = top + titleOf(band) + Math.floor((rowsOf(band) - rows) / 2) * pitchY;
      const [width, height] = [columns * PITCH_X - GAP_X + 2 * GROUP_PADDING, rows * pitchY + 2 * GROUP_PADDING];
      const box = { x: x - GROUP_PADDING, y: y - GROUP_PADDING - GROUP_TITLE, width, height, count: steps.length };
      const group = columns > 1 ? box : undefined;
      if (group) groups.push(group);
      for (const [index, step] of steps.entries()) {
        const [column, row] = [Math.floor(index / rows), index % rows];
        cells[step] = { x: x + column * PITCH_X, y: y + row * pitchY, width: STEP_WIDTH, height: stepHeight, group };
      }
      x += columns * PITCH_X;
    }
    top += heightOf(band, stepHeight);
  }
  return { cells, groups };
}

/** @param {Block[]} blocks @param {number} maxColumns */
function wrapped(blocks, maxColumns) {
  const bands = /** @type {Block[][]} */ ([]);
  let used = Infinity;
  for (const block of blocks) {
    if (used + block.columns > maxColumns) {
      bands.push([]);
      used = 0;
    }
    bands.at(-1)?.push(block);
    used += block.columns;
  }
  return bands;
}

/** @param {Block[][]} bands @param {number} stepHeight */
const sizeOf = (bands, stepHeight) => ({
  width: Math.max(...bands.map(columnsOf)) * PITCH_X,
  height: bands.reduce((sum, band) => sum + heightOf(band, stepHeight), GAP_Y),
});
/** @param {Block[]} band @param {number} stepHeight */
const heightOf = (band, stepHeight) => titleOf(band) + rowsOf(band) * (stepHeight + GAP_Y);
/** @param {Block[]} band */
const titleOf = (band) => (band.some(({ columns }) => columns > 1) ? GROUP_TITLE + GROUP_PADDING : 0);
/** @param {Block[]} band */
const rowsOf = (band) => Math.max(...band.map(({ rows }) => rows));
/** @param {Block[]} band */
const columnsOf = (band) => band.reduce((sum, { columns }) => sum + columns, 0);

/** The steps by their longest way from a start, each rank ordered by where its predecessors stand. */
function ranksOf(/** @type {readonly Step[]} */ steps) {
  const nodes = steps.map(({ next }, index) => ({ index, next, unplaced: 0, sources: 0, pull: 0 }));
  const targetsOf = (/** @type {Pick<Step, 'next'>} */ { next }) => next.flatMap(({ to }) => nodes[to] ?? []);
  for (const target of nodes.flatMap(targetsOf)) target.unplaced = ++target.sources;
  const ranks = [];
  let rank = nodes.filter(({ sources }) => sources === 0);
  while (rank.length > 0) {
    ranks.push(rank.map(({ index }) => index));
    const next = [];
    for (const [row, node] of rank.entries()) {
      for (const target of targetsOf(node)) {
        target.pull += (row - (rank.length - 1) / 2) / target.sources;
        if (--target.unplaced === 0) next.push(target);
      }
    }
    rank = next.sort((a, b) => a.pull - b.pull || a.index - b.index);
  }
  return ranks;
}

/** From the number down to 1, in ever smaller strides. @param {number} number */
function* shrinking(number) {
  for (let each = number; each >= 1; each = Math.min(each - 1, Math.round(each * 0.85))) yield each;
}
