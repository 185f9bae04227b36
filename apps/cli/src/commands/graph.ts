import { readTextFile } from '../../../../libs/platform/src/index.js';
import {
  parseWorkflow,
  TERMINAL_TARGETS,
  type Workflow,
  type WorkflowStep,
} from '../../../../libs/workflow/src/index.js';
import { oneLine, type Session } from '../session.js';

// `end` is a keyword of Mermaid's.
const END = 'finish';

export function graph(session: Session, file: string): boolean {
  const mermaid = flowchartOf(parseWorkflow(readTextFile(file), file));
  session.print(mermaid);
  session.emit({ mermaid });
  return true;
}

function flowchartOf({ steps }: Workflow): string {
  const ids = new Map(steps.map(({ name }, index) => [name, `s${index}`]));
  const nodes = steps.map((step) => `${ids.get(step.name)}${nodeOf(step)}`);
  const edges = steps.flatMap(({ name, next }) =>
    next.map(({ step, condition }) => {
      const arrow = condition ? `-.->|"${escaped(condition)}"|` : '-->';
      return `${ids.get(name)} ${arrow} ${ids.get(step) ?? END}`;
    }),
  );
  const hasEnd = steps.some(({ next }) => next.some(({ step }) => TERMINAL_TARGETS.includes(step)));
  return ['flowchart TD', ...nodes, ...(hasEnd ? [`${END}(("end"))`] : []), ...edges].join('\n  ');
}

function nodeOf({ name, type, subtasks }: WorkflowStep): string {
  const agents = [...new Set(subtasks.map(({ agent }) => agent))];
  const who = type === 'SelfLoop' ? 'in the host' : agents.join(type === 'AnySuccess' ? ' or ' : ', ');
  const label = [name, who].filter(Boolean).map(escaped).join('<br/>');
  return type === 'SelfLoop' ? `("${label}")` : `["${label}"]`;
}

/** Names and conditions stay text: whatever Mermaid, Markdown or HTML could read becomes an entity code. */
function escaped(text: string): string {
  return oneLine(text).replace(/["#$%&*:;<>[\\\]`{|}~]|\p{Cc}/gu, (character) => `#${character.charCodeAt(0)};`);
}
