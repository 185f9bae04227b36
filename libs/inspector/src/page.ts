import { createHash } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { readTextFile } from '../../platform/src/index.js';
import { clockTime, duration, linkTo, stateAndTime } from './format.js';
import { graphView } from './graph-view.js';
import { Html, html } from './html.js';
import type { RunTrace } from './run-trace.js';
import type { StepEntry } from './step-entries.js';

const resource = (name: string) => readTextFile(fileURLToPath(new URL(`../resources/${name}`, import.meta.url)));
const hashOf = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** The whole inspector is one response, with its style and script inside, so that it works under any prefix. */
export class InspectorPage {
  readonly headers: Readonly<Record<string, string>>;
  private readonly assets: Html;

  constructor() {
    const style = resource('page.css');
    const script = resource('live.js');
    this.assets = new Html(`<style>${style}</style><script type="module">${script}</script>`);
    const policy = [
      `default-src 'none'`,
      `style-src ${hashOf(style)}`,
      `script-src ${hashOf(script)}`,
      `connect-src 'self'`,
    ];
    this.headers = {
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': [...policy, `img-src data:`, `base-uri 'none'`, `frame-ancestors 'none'`].join('; '),
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
    };
  }

  /** Without a `run` in the query, the page follows the newest one. Without a `step`, it shows one that failed. */
  render(traces: readonly RunTrace[], query: URLSearchParams): string {
    const wanted = query.get('run');
    const trace = wanted === null ? traces[0] : traces.find(({ run }) => run.executionId === wanted);
    const stepIndex = query.has('step') ? Number(query.get('step')) : trace && firstFailedStep(trace);
    const nothing = wanted === null ? 'No workflow has run here yet.' : 'This replica holds no such run.';
    return html`<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <link rel="icon" href="data:," />
          <title>Runs · A2A-T</title>
          ${this.assets}
        </head>
        <body>
          <nav>
            <h1><a href="?">Runs</a> <span id="offline" hidden>not updating</span></h1>
            <div id="runs" data-live>${traces.map((each) => runLink(each, each === trace))}</div>
          </nav>
          <main>
            <header id="run" data-live>${trace ? runHeader(trace) : html`<p class="quiet">${nothing}</p>`}</header>
            <div id="graph" data-live>${trace && graphView(trace, stepIndex)}</div>
          </main>
          <aside id="step" data-live>${trace && stepDetails(trace, stepIndex)}</aside>
        </body>
      </html>`.markup;
  }
}

const nameOf = ({ run: { workflow } }: RunTrace) => workflow.name || workflow.id || 'Unnamed workflow';

function firstFailedStep(trace: RunTrace): number | undefined {
  const index = trace.run.workflow.steps.findIndex(({ name }) => trace.step(name).state === 'failed');
  return index < 0 ? undefined : index;
}

function runLink(trace: RunTrace, isSelected: boolean): Html {
  return html`<a
    href="${linkTo(trace.run.executionId)}"
    data-state="${trace.state}"
    aria-current="${String(isSelected)}"
  >
    <span class="name">${nameOf(trace)}</span>
    <span class="state">${stateAndTime(trace)}</span>
    <span class="quiet">${clockTime(trace.startedAt)}</span>
  </a>`;
}

function runHeader(trace: RunTrace): Html {
  const { executionId, caller } = trace.run;
  const facts = [executionId, caller.id && `caller ${caller.id}`, caller.tenant && `tenant ${caller.tenant}`];
  return html`<h2>${nameOf(trace)}</h2>
    <p data-state="${trace.state}">
      <span class="state">${stateAndTime(trace)}</span> <span class="quiet">${facts.filter(Boolean).join(' · ')}</span>
    </p>
    ${trace.error !== '' && html`<p class="failure">${trace.error}</p>`}`;
}

function stepDetails(trace: RunTrace, index: number | undefined): Html {
  const definition = trace.run.workflow.steps[index ?? -1];
  if (!definition) return html`<p class="quiet">Pick a step to see its messages.</p>`;
  const step = trace.step(definition.name);
  const isCause = ({ kind }: StepEntry) => step.state === 'failed' && kind === 'error';
  const causesFirst = step.entries.toSorted((a, b) => Number(isCause(b)) - Number(isCause(a)));
  const entries = causesFirst.map(
    ({ kind, title, body, at }) =>
      html`<article data-kind="${kind}">
        <h3>${title} <span class="quiet">+${duration(at - (step.startedAt ?? at))}</span></h3>
        ${body !== '' && html`<pre tabindex="0">${body}</pre>`}
      </article>`,
  );
  return html`<h2>${definition.name}</h2>
    <p data-state="${step.state}">
      <span class="state">${stateAndTime(step)}</span> <span class="quiet">${definition.type}</span>
    </p>
    ${entries}
    ${step.droppedEntries > 0 && html`<p class="quiet">${step.droppedEntries} more entries were not kept.</p>`}`;
}
