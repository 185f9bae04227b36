// Agents that echo the `text` of a data part: one unchecked in `handle`, the other through typed skills.
import { IsIn, IsInt, IsString, Min } from 'class-validator';
import { z } from 'zod';
import { A2aAgent, A2aSkill, type AgentTask } from '../../libs/nest/src/public.js';

const KINDS = ['line', 'port'] as const;

class EchoDto {
  @IsString() text!: string;
  @IsInt() @Min(1) count!: number;
  @IsIn(KINDS) kind!: string;
}

@A2aAgent()
export class PlainAgent {
  handle({ message }: AgentTask) {
    return (message.parts[0]?.data as unknown as EchoDto).text;
  }
}

@A2aAgent()
export class SkilledAgent {
  @A2aSkill({ id: 'class', input: EchoDto })
  @A2aSkill({ id: 'zod', input: z.object({ text: z.string(), count: z.int().min(1), kind: z.enum(KINDS) }) })
  echo({ text }: EchoDto) {
    return text;
  }
}
