; A declaration is none, since C89 allows no statement before it.
(compound_statement (statement) @statement)
(case_statement [(expression_statement) (return_statement) (if_statement) (for_statement) (while_statement)] @statement)
[(case_statement) (labeled_statement)] @declaration
[(function_definition) (lambda_expression)] @function
((function_definition (type_qualifier) @_qualifier) @opaque (#any-of? @_qualifier "constexpr" "consteval"))
[(comment) (preproc_include)] @inert
