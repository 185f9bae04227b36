import { readTextFile } from '../../../../libs/platform/src/index.js';
import {
  parseWorkflow,
  TERMINAL_TARGETS,
  type StepPolicy,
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
    next.map(({ step, condition, on }) => {
      const label = [on && 'on failure', condition].filter(Boolean).join(', if ');
      const arrow = label ? `${on ? '==>' : '-.->'}|"${escaped(label)}"|` : '-->';
      return `${ids.get(name)} ${arrow} ${ids.get(step) ?? END}`;
    }),
  );
  const hasEnd = steps.some(({ next }) => next.some(({ step }) => TERMINAL_TARGETS.includes(step)));
  return ['flowchart TD', ...nodes, ...(hasEnd ? [`${END}(("end"))`] : []), ...edges].join('\n  ');
}

function nodeOf({ name, type, subtasks, policy = {} }: WorkflowStep): string {
  const agentFrom = policy.forEach?.agentFrom;
  const agents = agentFrom ? [`each item's ${agentFrom}`] : [...new Set(subtasks.map(({ agent }) => agent))];
  const who = type === 'SelfLoop' ? 'in the host' : agents.join(type === 'AnySuccess' ? ' or ' : ', ');
  const label = [name, who, ...linesOf(policy)].filter(Boolean).map(escaped).join('<br/>');
  return type === 'SelfLoop' ? `("${label}")` : `["${label}"]`;
}

function linesOf({ forEach, retry, timeoutSeconds, undo }: StepPolicy): string[] {
  const tolerated = forEach?.maxFailures ? `, ${forEach.maxFailures} may fail` : '';
  const codes = retry?.on.length ? `, also on ${retry.on.join(', ')}` : '';
  return [
    forEach ? `for each item, ${forEach.concurrency} at a time${tolerated}` : '',
    retry ? `retry, ${retry.attempts} attempts in all${codes}` : '',
    timeoutSeconds ? `timeout ${timeoutSeconds} s` : '',
    undo ? 'undo if the run fails' : '',
  ];
}

/** Names and conditions stay text: whatever Mermaid, Markdown or HTML could read becomes an entity code. */
function escaped(text: string): string {
  return oneLine(text).replace(/["#$%&*:;<>[\\\]`{|}~]|\p{Cc}/gu, (character) => `#${character.charCodeAt(0)};`);
}
