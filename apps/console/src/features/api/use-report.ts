import { useToast } from '../../ui/toast.tsx';

/** Says what a command did, for those that the server carries out alone and so have no rollout. */
export function useReport() {
  const toast = useToast();
  return async (command: Promise<{ summary: string }>, ...lines: string[]) =>
    toast({ tone: 'good', title: (await command).summary, lines });
}
