import { SelectField } from '../../ui/field.tsx';
import type { Session } from '../api/session.ts';

type Role = Session['role'];

const POWERS: Record<Role, string> = {
  viewer: 'Viewer: only looks',
  operator: 'Operator: changes policies and overrides',
  admin: 'Admin: also manages users and tokens',
};

export const asRole = (text: string | undefined): Role => (text === 'admin' || text === 'operator' ? text : 'viewer');

export function RoleField({ initial }: { initial?: Role }) {
  return <SelectField name="role" label="Role" defaultValue={initial} options={Object.entries(POWERS)} />;
}
