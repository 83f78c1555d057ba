import type { Receivers } from '../gateway/receivers.ts';
import type { Requests } from '../gateway/requests.ts';
import type { WorkPolicies } from './admission.ts';
import type { IntakeParts } from './intake.ts';

/** What messages, sagas and asynchronous calls are built from. */
export interface DurableParts extends IntakeParts {
  policies: WorkPolicies;
  receivers: Receivers;
  requests: Requests;
}
