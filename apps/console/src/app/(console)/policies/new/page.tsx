export { NewPolicyPage as default } from '../../../../features/policies/new-policy-page.tsx';
