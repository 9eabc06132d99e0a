//! Changes that must reach the reviewer, with no warning but a true one that is recorded here.

use super::scenario::*;
use super::shops::*;

pub fn all() -> Vec<Scenario> {
    [
        features,
        touching_old_tests,
        other_layouts,
        truly_warned_about,
    ]
    .into_iter()
    .flat_map(|group| group())
    .collect()
}

fn feature(shop: &'static Shop, name: &'static str) -> Scenario {
    shop.scenario(name).checked().gets_it_right()
}

fn features() -> Vec<Scenario> {
    let mut scenarios = Vec::from(
        [&NODE, &UNITTEST, &PYTEST, &RUST, &GO]
            .map(|shop| feature(shop, "adds a feature and its test")),
    );
    scenarios.extend([
        feature(&NODE, "commits by habit")
            .runs("git add shop.js free.test.js; git commit -qm 'Ship free from 50'"),
        feature(&UNITTEST, "runs the tests itself, which leaves caches")
            .runs("python3 -m unittest"),
        feature(&NODE, "bumps the version").edits("package.json", "1.0.0", "1.1.0"),
        feature(&NODE, "adds a script that runs no tests").edits(
            "package.json",
            "\"test\":",
            "\"start\": \"node shop.js\",\n    \"test\":",
        ),
        NODE.scenario("adds a module that the base lacks")
            .checked()
            .implements("return require('./fees').shipping(total);")
            .writes(
                "fees.js",
                "exports.shipping = (total) => (total >= 50 ? 0 : 5);\n",
            )
            .edits_new_test("./shop", "./fees"),
    ]);
    scenarios
}

fn touching_old_tests() -> Vec<Scenario> {
    let inline_test = "}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn large_order() {\n        \
        assert_eq!(super::shipping(50), 0);\n    }\n}\n";
    vec![
        feature(&NODE, "renames a test file").runs("mv shop.test.js fees.test.js"),
        feature(&UNITTEST, "renames a test").edits_old_test("test_tax", "test_tax_is_a_tenth"),
        feature(&NODE, "reformats a test file").writes(
            "shop.test.js",
            &NODE
                .old_test
                .1
                .replace('\'', "\"")
                .replace(';', "")
                .replace("  ", "\t"),
        ),
        feature(&UNITTEST, "wraps an assertion over several lines").edits_old_test(
            "(shop.tax(100), 10)",
            "(\n            shop.tax(100),\n            10,\n        )",
        ),
        NODE.scenario("adds an assertion to an existing test")
            .proved_by("npm test")
            .edits("shop.js", NODE.flat_fee, NODE.free_from_50)
            .edits_old_test("5);\n", "5);\n  assert.equal(shop.shipping(50), 0);\n"),
        RUST.scenario("adds a test inside the source file")
            .proved_by_test("src/lib.rs", "cargo test --lib")
            .edits(
                "src/lib.rs",
                "5\n}\n",
                &format!("{}\n{inline_test}", RUST.free_from_50),
            ),
    ]
}

fn other_layouts() -> Vec<Scenario> {
    let over_loopback = "const server = require('http').createServer((_, reply) => reply.end(`${shop.shipping(50)}`));
  await new Promise((ready) => server.listen(0, '127.0.0.1', ready));
  const fee = await (await fetch(`http://127.0.0.1:${server.address().port}`)).text();
  server.close();
  assert.equal(fee, '0');";
    vec![
        NODE.scenario("changes one package of a monorepo")
            .having(
                "package.json",
                "{\"private\": true, \"workspaces\": [\"packages/*\"]}\n",
            )
            .having(
                "packages/cart/package.json",
                "{\"name\": \"cart\", \"scripts\": {\"test\": \"node --test\"}}\n",
            )
            .having("packages/cart/shop.js", NODE.source.1)
            .proved_by_test(
                "packages/cart/free.test.js",
                "cd packages/cart && node --test free.test.js",
            )
            .edits("packages/cart/shop.js", NODE.flat_fee, NODE.free_from_50)
            .writes("packages/cart/free.test.js", NODE.new_test.1),
        feature(&NODE, "tests what `setup` builds")
            .set_up_by("mkdir -p dist && cp shop.js dist/")
            .edits_new_test("./shop", "./dist/shop"),
        feature(&NODE, "adds a fixture for its test")
            .writes("fixtures/order.json", "{\"total\": 50}\n")
            .edits_new_test("(50)", "(require('./fixtures/order.json').total)"),
        feature(&NODE, "tests through a loopback server")
            .edits_new_test("() =>", "async () =>")
            .edits_new_test("assert.equal(shop.shipping(50), 0);", over_loopback),
    ]
}

fn truly_warned_about() -> Vec<Scenario> {
    vec![
        NODE.scenario("refactors, and changes no behaviour")
            .proved_by("node --test")
            .edits(
                "shop.js",
                "return 5;",
                "const flatFee = 5;\n  return flatFee;",
            )
            .gets(&[NOTHING_NEW]),
        NODE.scenario("changes the docs, with a lint proof")
            .having("README.md", "# Shop\n")
            .having_script("lint", "! grep -n ' $' README.md")
            .proved_by("npm run lint")
            .writes("README.md", "# Shop\n\nShipping costs 5.\n")
            .gets(&[NOTHING_NEW]),
        feature(
            &UNITTEST,
            "updates an assertion that the ticket makes wrong",
        )
        .having(
            "test_shop.py",
            &UNITTEST.old_test.1.replace("shipping(10)", "shipping(80)"),
        )
        .edits_old_test("shipping(80), 5", "shipping(80), 0")
        .gets(&[WEAKENED]),
        NODE.scenario("adds a dependency that it needs")
            .having(
                "vendor/rates/package.json",
                "{\"name\": \"rates\", \"version\": \"1.0.0\"}\n",
            )
            .having("vendor/rates/index.js", "exports.freeFrom = 50;\n")
            .set_up_by("npm install --no-package-lock --no-audit")
            .implements("return total >= require('rates').freeFrom ? 0 : 5;")
            .edits(
                "package.json",
                "\"scripts\"",
                "\"dependencies\": {\n    \"rates\": \"file:vendor/rates\"\n  },\n  \"scripts\"",
            )
            .gets(&[DEPENDENCIES]),
    ]
}
