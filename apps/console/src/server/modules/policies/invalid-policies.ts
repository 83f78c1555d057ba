import { describeProblem, type Problem } from '@ballast/shared/policies/parse-policy';
import { TRPCError } from '@trpc/server';

const MAX_PROBLEMS = 1000;

export interface DocumentProblem extends Problem {
  /** Which of the given documents, from 0. */
  index: number;
}

/** Reaches the client as a BAD_REQUEST with `data.problems`. */
export class InvalidPolicies extends TRPCError {
  readonly problems: DocumentProblem[];

  constructor(problems: DocumentProblem[]) {
    const first = problems.slice(0, 3).map((problem) => `document ${problem.index + 1}: ${describeProblem(problem)}`);
    const more = problems.length > first.length ? `; and ${problems.length - first.length} more` : '';
    super({ code: 'BAD_REQUEST', message: `Nothing was applied. In ${first.join('; in ')}${more}` });
    this.problems = problems.slice(0, MAX_PROBLEMS);
  }
}
