import { choice } from '../setting.js';

export const telemetrySection = {
  names: choice("`openan` gives spans and metrics the names that OpenAN's views look for.", ['a2at', 'openan']).or(
    'a2at',
  ),
};
