import { Inject, Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import type { Settings } from '../../config/src/index.js';
import { useOpenAnTelemetryNames } from '../../platform/src/index.js';
import { A2AT_SETTINGS } from './tokens.js';

/** Applies `telemetry.names` while the app lives. */
@Injectable()
export class TelemetryNames implements OnModuleInit, OnApplicationShutdown {
  private release: (() => void) | undefined;

  constructor(@Inject(A2AT_SETTINGS) private readonly settings: Settings) {}

  onModuleInit(): void {
    if (this.settings.telemetry.names === 'openan') this.release = useOpenAnTelemetryNames();
  }

  onApplicationShutdown(): void {
    this.release?.();
  }
}
