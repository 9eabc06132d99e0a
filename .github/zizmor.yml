rules:
  unpinned-uses:
    config:
      policies:
        actions/*: ref-pin
        __OWNER__/caf: ref-pin
        mamba-org/setup-micromamba: ref-pin
  secrets-outside-env:
    # Private repositories on the free plan have no environments. A team that has them can add one to each job.
    ignore: [caf.yml, caf-ticket.yml]
