"""The node's side of E2AP, for a real RIC: messages, procedures, the SCTP attachment and packet captures."""
