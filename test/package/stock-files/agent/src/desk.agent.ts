import { IsString } from 'class-validator';
import { A2aAgent, A2aSkill, type AgentTask } from 'nestjs-a2at';
import { AppService } from './app.service.js';

export class QuoteDto {
  @IsString() line!: string;
}

@A2aAgent({ card: { name: 'Desk', description: 'Greets, and prices lines', version: '1.0.0' } })
export class DeskAgent {
  constructor(private readonly app: AppService) {}

  handle(task: AgentTask) {
    return `${this.app.getHello()} ${task.text}`;
  }

  @A2aSkill({ id: 'quote', description: 'Prices a line', input: QuoteDto })
  quote({ line }: QuoteDto) {
    return { line, price: 42 };
  }
}
