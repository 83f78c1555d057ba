import { fields, Refusal, type Request } from './http.ts';

/** The input of the `checkout` saga. It is stored, so it names the customer without the session's secret. */
export interface Purchase {
  customer: string;
  products: string[];
  cents: number;
}

/** Each step, confirmation and compensation is a POST of `{sagaId, input, results}`. */
export function stepOf(request: Request): Purchase & { sagaId: string } {
  const { sagaId, input } = fields(request);
  const { customer = '', products, cents } = { ...(input as Partial<Purchase>) };
  if (!Array.isArray(products) || cents === undefined || !Number.isSafeInteger(cents) || cents < 0) {
    throw new Refusal(422, 'The input needs a list of products, and their price in cents.');
  }
  return { sagaId: String(sagaId), customer, products, cents };
}
