export { EditPolicyPage as default } from '../../../../../features/policies/edit-policy-page.tsx';
