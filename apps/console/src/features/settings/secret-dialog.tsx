import { Copyable } from '../../ui/copyable.tsx';
import { Dialog } from '../../ui/dialog.tsx';

export interface Secret {
  title: string;
  advice: string;
  text: string;
}

export function SecretDialog({ secret, onClose }: { secret: Secret; onClose: () => void }) {
  return (
    <Dialog title={secret.title} description={`${secret.advice} It is shown only now.`} onClose={onClose}>
      <Copyable text={secret.text} />
    </Dialog>
  );
}
