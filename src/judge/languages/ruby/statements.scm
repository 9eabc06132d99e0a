[(program (_) @statement) (body_statement (_) @statement) (block_body (_) @statement) (then (_) @statement) (else (_) @statement)
  (do (_) @statement) (begin (_) @statement) (ensure (_) @statement)]
[(method) (singleton_method)] @function
[(method) (singleton_method) (class) (module) (singleton_class) (rescue) (else) (ensure) (heredoc_body)] @declaration
[(comment) (empty_statement) (uninterpreted)] @inert
((call method: (identifier) @_name) @inert (#any-of? @_name "require" "require_relative"))
