"""From a proposal to a policy that every xApp has confirmed, and back."""
