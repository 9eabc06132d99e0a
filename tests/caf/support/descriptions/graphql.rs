//! Holds a GraphQL call to a schema: the query's fields, arguments and variables, and the reply's data.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use graphql_parser::query::{
    self, OperationDefinition, Selection, SelectionSet, TypeCondition, VariableDefinition,
};
use graphql_parser::schema::{self, Field, InputValue, Type, TypeDefinition};
use serde_json::Value;

use super::description;

type Selections<'q> = SelectionSet<'q, String>;
type Variables<'q> = [VariableDefinition<'q, String>];
type Described = Type<'static, String>;

pub struct GraphQl(BTreeMap<String, TypeDefinition<'static, String>>);

impl GraphQl {
    pub fn load(file: &str) -> Self {
        let definitions = schema::parse_schema::<String>(&description(file))
            .unwrap()
            .into_static()
            .definitions;
        let named = |definition: schema::Definition<'static, String>| {
            let schema::Definition::TypeDefinition(definition) = definition else {
                return None;
            };
            let name = match &definition {
                TypeDefinition::Object(it) => &it.name,
                TypeDefinition::Interface(it) => &it.name,
                TypeDefinition::InputObject(it) => &it.name,
                TypeDefinition::Enum(it) => &it.name,
                TypeDefinition::Scalar(_) | TypeDefinition::Union(_) => return None,
            };
            Some((name.clone(), definition))
        };
        Self(definitions.into_iter().filter_map(named).collect())
    }

    /// Gives the mutation's name, or the query's first two fields.
    pub fn check(&self, request: &Value, reply: &Value) -> Result<String> {
        let document =
            query::parse_query::<String>(request["query"].as_str().context("no query")?)?;
        let (root, variables, selections) = match &document.definitions[..] {
            [query::Definition::Operation(OperationDefinition::Query(it))] => {
                ("Query", &it.variable_definitions, &it.selection_set)
            }
            [query::Definition::Operation(OperationDefinition::Mutation(it))] => {
                ("Mutation", &it.variable_definitions, &it.selection_set)
            }
            _ => bail!("not one operation"),
        };
        for VariableDefinition { name, var_type, .. } in variables {
            self.fits(&request["variables"][name], var_type, None)
                .context(format!("${name}"))?;
        }
        self.allows(root, selections, variables)?;
        self.holds(&reply["data"], root, selections)?;
        let (_, first) = selected(root, selections)[0];
        let (_, second) = selected(root, &first.selection_set)[0];
        Ok(if root == "Query" {
            format!("{}/{}", first.name, second.name)
        } else {
            first.name.clone()
        })
    }

    fn field(&self, parent: &str, name: &str) -> Result<&Field<'static, String>> {
        let fields = match self.0.get(parent) {
            Some(TypeDefinition::Object(it)) => &it.fields[..],
            Some(TypeDefinition::Interface(it)) => &it.fields,
            _ => &[],
        };
        fields
            .iter()
            .find(|field| field.name == name)
            .with_context(|| format!("{parent} has no field {name}"))
    }

    /// The query's side.
    fn allows(&self, parent: &str, selections: &Selections, variables: &Variables) -> Result<()> {
        for (parent, field) in selected(parent, selections)
            .into_iter()
            .filter(|(_, it)| it.name != "__typename")
        {
            let described = self.field(parent, &field.name)?;
            self.takes(
                &described.arguments,
                field
                    .arguments
                    .iter()
                    .map(|(name, it)| (name, it))
                    .collect(),
                variables,
            )?;
            self.allows(
                innermost(&described.field_type),
                &field.selection_set,
                variables,
            )?;
        }
        Ok(())
    }

    fn takes<'q>(
        &self,
        described: &[InputValue<'static, String>],
        mut given: BTreeMap<&String, &query::Value<'q, String>>,
        variables: &Variables,
    ) -> Result<()> {
        for InputValue {
            name,
            value_type,
            default_value,
            ..
        } in described
        {
            let expected = value_type.to_string();
            match (given.remove(name), self.0.get(innermost(value_type))) {
                (None, _) => ensure!(
                    !expected.ends_with('!') || default_value.is_some(),
                    "{name} is missing"
                ),
                (Some(query::Value::Variable(used)), _) => {
                    let declared = variables
                        .iter()
                        .find(|it| it.name == *used)
                        .map(|it| it.var_type.to_string());
                    let declared = declared.with_context(|| format!("${used} is not declared"))?;
                    ensure!(
                        declared == expected || declared == format!("{expected}!"),
                        "${used} is no {expected}"
                    );
                }
                (Some(query::Value::Object(fields)), Some(TypeDefinition::InputObject(input))) => {
                    self.takes(&input.fields, fields.iter().collect(), variables)?;
                }
                (Some(literal), _) => self.fits(&literal.to_string().parse()?, value_type, None)?,
            }
        }
        ensure!(given.is_empty(), "no argument {:?}", given.keys());
        Ok(())
    }

    /// The reply's side: an object has just the fields that were selected.
    fn holds(&self, object: &Value, parent: &str, selections: &Selections) -> Result<()> {
        let mut rest = object
            .as_object()
            .with_context(|| format!("{object} is no {parent}"))?
            .clone();
        for (parent, field) in selected(parent, selections) {
            let value = rest
                .remove(&field.name)
                .with_context(|| format!("the reply lacks {}", field.name))?;
            if field.name == "__typename" {
                ensure!(
                    value.as_str().is_some_and(|name| self.0.contains_key(name)),
                    "{value} is no type"
                );
            } else {
                let described: &Described = &self.field(parent, &field.name)?.field_type;
                self.fits(&value, described, Some(&field.selection_set))
                    .context(field.name.clone())?;
            }
        }
        ensure!(rest.is_empty(), "nobody selected {}", Value::from(rest));
        Ok(())
    }

    fn fits(
        &self,
        value: &Value,
        described: &Type<String>,
        selections: Option<&Selections>,
    ) -> Result<()> {
        let name = match described {
            Type::NonNullType(_) if value.is_null() => bail!("null is no {described}"),
            _ if value.is_null() => return Ok(()),
            Type::NonNullType(inner) => return self.fits(value, inner, selections),
            Type::ListType(inner) => {
                let items = value
                    .as_array()
                    .with_context(|| format!("{value} is no {described}"))?;
                return items
                    .iter()
                    .try_for_each(|item| self.fits(item, inner, selections));
            }
            Type::NamedType(name) => name,
        };
        let fits = match (name.as_str(), self.0.get(name)) {
            (_, Some(TypeDefinition::Enum(all))) => all.values.iter().any(|one| *value == one.name),
            (_, Some(TypeDefinition::InputObject(input))) => {
                return value.as_object().context("no object")?.iter().try_for_each(
                    |(name, given)| {
                        let field = input.fields.iter().find(|field| field.name == *name);
                        self.fits(
                            given,
                            &field
                                .with_context(|| format!("no field {name}"))?
                                .value_type,
                            None,
                        )
                    },
                );
            }
            (_, Some(_)) => {
                return self.holds(value, name, selections.context("an object as a variable")?);
            }
            ("Int", None) => value.is_i64(),
            ("Boolean", None) => value.is_boolean(),
            (_, None) => value.is_string(),
        };
        ensure!(fits, "{value} is no {name}");
        Ok(())
    }
}

/// The fields, each with the type that it is selected on.
fn selected<'a, 'q>(
    parent: &'a str,
    selections: &'a Selections<'q>,
) -> Vec<(&'a str, &'a query::Field<'q, String>)> {
    let fields = |selection: &'a Selection<'q, String>| match selection {
        Selection::Field(field) => vec![(parent, field)],
        Selection::InlineFragment(it) => selected(
            it.type_condition
                .as_ref()
                .map_or(parent, |TypeCondition::On(name)| name),
            &it.selection_set,
        ),
        Selection::FragmentSpread(_) => panic!("this check does not know named fragments"),
    };
    selections.items.iter().flat_map(fields).collect()
}

fn innermost(described: &Described) -> &str {
    match described {
        Type::NamedType(name) => name,
        Type::ListType(inner) | Type::NonNullType(inner) => innermost(inner),
    }
}
