"""The stages of a run in their order: `lint` needs only the schema, `audit` reads rows too."""
