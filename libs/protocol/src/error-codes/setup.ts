import { answered, codes } from './entry.js';

export const setupCodes = codes({
  'config.invalid':
    'A setting, an option or a provider is unknown, of the wrong type or range, or in conflict with another. For the settings, `details.problems` lists each key with its source and its fix.',
  'config.missing': 'A client was used whose settings are not given. The message names the keys to set.',
  'dependency.missing':
    'A feature needs an optional package, such as `pg`, `openai` or those of gRPC. The message has the command to install it.',
  'file.not_found': 'The file does not exist.',
  'file.unreadable': 'The file may not be read, is a folder, or is not UTF-8 text.',
  'file.too_large': 'The file is over the limit that the message gives.',
  'file.unwritable': 'The file exists already, or cannot be written.',
  'document.malformed': 'The text is not valid JSON or YAML. The message gives the line where it can.',
  'document.too_deep': answered('INVALID_ARGUMENT', 'The document is nested too deep.'),
  'document.too_large': answered('INVALID_ARGUMENT', 'The document is over the limits on every document.'),
  'json.invalid': answered(
    'INVALID_ARGUMENT',
    'A value holds what JSON cannot carry, such as a BigInt, a Map, a Promise or a circle.',
  ),
  unexpected: "In the command's output, spans and events: an error that has no code of this package.",
});

export const commandCodes = codes({
  'cli.usage': 'The command was used wrongly, as with an undecided edge or a missing key.',
  'cli.unknown_file': "`validate` cannot tell a file's kind.",
  'cli.refused': 'A guard refused the request of `runs`. Check the token.',
  'cli.no_console': 'No console is at the URL. Check it, and `inspector.enabled`.',
  'cli.stream_ended': '`runs follow` lost its stream. The run goes on.',
  'cli.output': 'Stdout cannot be written, as on a full disk.',
  'mock.failed': 'A rehearsal failed this subtask, as it was asked to.',
  'doctor.nothing_configured': 'The settings name no agent or center, or no card is there.',
  'doctor.action_style': 'Only the other style of routes reaches the agent. Change `action-style`.',
  'doctor.buffered_stream': 'Something on the way holds events back. Turn buffering off at the gateway.',
  'doctor.no_action_route': 'A warning: neither style of routes reaches the agent.',
  'doctor.unverified_tls': "A warning: the server's certificate is not verified.",
  'doctor.plain_http': 'A warning: the connection has no TLS.',
  'doctor.task_left': 'A warning: the task of `--send` could not be cancelled.',
});
