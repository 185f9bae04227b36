import type { WorkflowStep } from '../../workflow/src/index.js';
import { fitted, linkTo, stateAndTime } from './format.js';
import { layoutOf, type Box, type PlacedEdge } from './graph-layout.js';
import { html, type Html } from './html.js';
import type { RunTrace } from './run-trace.js';

const MAX_LISTED_STEPS = 1_000;
const EDGE_STATES = ['open', 'taken', 'denied'] as const;

/** The run's DAG, or a list of its steps where the graph is too large to draw. */
export function graphView(trace: RunTrace, selected: number | undefined): Html {
  const { workflow } = trace.run;
  const layout = layoutOf(workflow);
  if (!layout) return stepList(trace);
  const { width, height } = layout;
  const steps = workflow.steps.map((step, index) => {
    const box = layout.steps[index];
    return box && stepView(trace, step, index, box, index === selected);
  });
  return html`<svg width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" aria-label="Steps">
    <defs>${EDGE_STATES.map(arrowHead)}</defs>
    ${layout.edges.map((edge) => edgeView(trace, edge))} ${steps}
    ${layout.ends.map(({ x, y }) => html`<circle class="end" cx="${x}" cy="${y}" r="7" />`)}
  </svg>`;
}

function stepView(
  trace: RunTrace,
  { name, type, subtasks }: WorkflowStep,
  index: number,
  box: Box,
  isSelected: boolean,
): Html {
  const step = trace.step(name);
  const agents = type === 'SelfLoop' ? 'in the host' : [...new Set(subtasks.map(({ agent }) => agent))].join(', ');
  return html`<a href="${linkTo(trace.run.executionId, index)}" aria-current="${String(isSelected)}">
    <g
      class="step"
      data-step="${name}"
      data-state="${step.state}"
      transform="translate(${box.x - box.width / 2} ${box.y - box.height / 2})"
    >
      <title>${name}</title>
      <rect width="${box.width}" height="${box.height}" rx="8" />
      <text class="name" x="12" y="20">${fitted(name, 22)}</text>
      <text class="quiet" x="12" y="36">${fitted(agents, 28)}</text>
      <text class="state" x="12" y="52">${stateAndTime(step)}</text>
    </g>
  </a>`;
}

function edgeView(trace: RunTrace, { from, to, condition, points, label }: PlacedEdge): Html {
  const allowed = trace.step(from).edges.get(to);
  const state = allowed === undefined ? 'open' : allowed ? 'taken' : 'denied';
  return html`<g class="edge" data-to="${to}" data-edge="${state}">
    <title>${from} → ${to} (${state}) ${condition}</title>
    <polyline points="${points.map(({ x, y }) => `${x},${y}`).join(' ')}" marker-end="url(#${state})" />
    ${condition !== '' && html`<text x="${label.x}" y="${label.y + 4}">${fitted(condition, 22)}</text>`}
  </g>`;
}

function arrowHead(state: string): Html {
  return html`<marker
    id="${state}"
    data-edge="${state}"
    viewBox="0 0 8 8"
    refX="8"
    refY="4"
    markerWidth="6"
    markerHeight="6"
    orient="auto"
  >
    <path d="M0 0L8 4L0 8z" />
  </marker>`;
}

function stepList(trace: RunTrace): Html {
  const { steps } = trace.run.workflow;
  const rows = steps.slice(0, MAX_LISTED_STEPS).map(({ name }, index) => {
    const step = trace.step(name);
    return html`<li data-step="${name}" data-state="${step.state}">
      <a href="${linkTo(trace.run.executionId, index)}">${name}</a> <span class="state">${stateAndTime(step)}</span>
    </li>`;
  });
  return html`<p class="quiet">Too large to draw. Showing ${rows.length} of ${steps.length} steps.</p>
    <ol>
      ${rows}
    </ol>`;
}
