"""Which findings a team sees: by rule, less those suppressed, baselined or already committed."""
