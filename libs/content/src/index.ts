export * from './public.js';
export type { IntakeOptions, ScenarioIntake } from './tasks/scenario-intake.js';
