import { Inject, Injectable, SetMetadata, type OnModuleInit } from '@nestjs/common';
import { versionedName, type ControlPoints } from '../../engine/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import type { ControlPoint } from '../../workflow/src/index.js';
import { AppProviders } from './app-providers.js';

const CONTROL_POINT = Symbol.for('nestjs-a2at.control-point');
const VERSION = /^[\w.+-]{1,64}$/;
const CALLBACKS = [
  'onTask',
  'onSelfTask',
  'onRoute',
  'onItems',
  'onUndo',
  'onNegotiation',
  'onInputRequired',
  'onAuthRequired',
] as const;

/** The options of `@WorkflowControlPoint`. */
export interface WorkflowControlPointOptions {
  /** What a run gives as `controlPoint`. A run that names none gets the unnamed one, or the only one. */
  readonly name?: string;
  /**
   * Such as `2` or `'1.10'`; digits count as numbers, so `1.10` is above `1.9`. A new run gets the highest version that
   * its replica has, and stays with it. A run that began without a version gets the class that has none, or else the
   * lowest.
   */
  readonly version?: string | number;
}

/** Marks a provider that writes a workflow's messages and makes its decisions. */
export function WorkflowControlPoint(options: WorkflowControlPointOptions = {}): ClassDecorator {
  return SetMetadata(CONTROL_POINT, options);
}

/** @internal The app's control points. They are looked up late, so that one may inject the WorkflowRunner. */
@Injectable()
export class AppControlPoints implements OnModuleInit {
  private points: ControlPoints | undefined;

  constructor(@Inject(AppProviders) private readonly app: AppProviders) {}

  onModuleInit(): void {
    this.points = this.find();
  }

  byName(): ControlPoints {
    return this.points ?? this.find();
  }

  private find(): ControlPoints {
    const owners = new Map<string, string>();
    const entries = this.app.decorated<ControlPoint, WorkflowControlPointOptions>(CONTROL_POINT).map((found) => {
      const refuse = (problem: string) => new A2atError('workflow.invalid_control_point', `${found.name} ${problem}`);
      const { name: bareName = 'default', version } = found.metadata;
      if (version !== undefined && !VERSION.test(String(version)))
        throw refuse('needs a version of 1 to 64 letters, digits, dots, dashes, underscores and plus signs');
      const name = versionedName(bareName, version);
      if (owners.has(name))
        throw refuse(`and ${owners.get(name)} are both the control point "${name}"; give each its own name or version`);
      if (!found.isSingleton())
        throw refuse(
          'must be a singleton, since a run may outlive its request; read request.caller and request.context instead',
        );
      const point = found.module.get<ControlPoint>(found.token);
      if (!CALLBACKS.some((callback) => typeof point[callback] === 'function')) {
        throw refuse(`is no control point: it has none of ${CALLBACKS.join(', ')}`);
      }
      owners.set(name, found.name);
      return [name, point] as const;
    });
    return Object.fromEntries(entries);
  }
}
