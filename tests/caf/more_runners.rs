//! mocha, Playwright, Django, RSpec, Maven and Gradle, for real, from `caf init` to the run without the change.

use crate::support::*;

const FAILS: &str = "; fails without the change";
const NONE_RAN: &str = "no test ran";
const NOT_LOADED: &str = "could not be built or imported";

/// With what `caf init` writes, which must name `check`.
fn set_up(tools: &[&str], files: &[(&str, &str)], check: &str) -> Project {
    let project = tools
        .iter()
        .fold(Project::new(), |project, tool| project.with_tool(tool));
    [
        "dirname", "basename", "uname", "readlink", "tr", "xargs", "expr",
    ]
    .iter()
    .for_each(|name| project.machine.add_system_program(name));
    project.git(&["rm", "caf.yaml"]);
    files
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    project.caf("init").exits(0);
    assert_contains(&project.read("caf.yaml"), &format!("\n  - {check}\n"));
    // Each would be a slow start of these runners.
    project.replace("caf.yaml", "mutants: improve", "mutants: off");
    project.with_files(&[])
}

impl Project {
    /// With `code` in the file for one check, the tests catch a fault in its price, and miss this many others.
    fn misses_a_mutant(&self, path: &str, code: &str, missed: usize) -> Run {
        let before = self.read(path);
        let config = self.machine.path("with-mutants.yaml");
        std::fs::write(
            &config,
            self.read("caf.yaml")
                .replace("mutants: off", "mutantBudget: 20m"),
        )
        .unwrap();
        self.write(path, code);
        let run = self
            .json(&format!("-v --config {} check", config.display()))
            .has(json!({"mutants": {"caught": 1, "survived": missed, "notRun": 0}}));
        self.write(path, &before);
        run
    }

    /// In place of an install, which would need the network.
    fn with_packages(self, folder: &str) -> Self {
        let packages = Machine::tools().join(folder).join("node_modules");
        self.replace(
            "caf.yaml",
            "npm install --no-package-lock",
            &format!("ln -s {} .", packages.display()),
        );
        self.write(
            "caf.yaml",
            &format!(
                "{}\nsandbox: {{readable: [{packages:?}]}}\n",
                self.read("caf.yaml")
            ),
        );
        self.write(".gitignore", "node_modules\n");
        self.with_variable("npm_config_update_notifier", "false")
            .with_files(&[])
    }

    /// So that the tests which are about to be added may fail.
    fn without_checks(&self, check: &str) {
        self.replace("caf.yaml", &format!("  - {check}\n"), "");
    }
}

#[test]
#[ignore = "needs mocha"]
fn mocha() {
    for version in ["runners", "old_runners"] {
        let manifest = r#"{"scripts": {"test": "SHOP=open mocha --require ./test/support/env.js --reporter dot test/"}}"#;
        let files = [
            ("package.json", manifest),
            (".mocharc.json", r#"{"spec": "test/old.js"}"#),
            ("shop.js", "exports.price = 1;\n"),
            (
                "test/support/env.js",
                "global.assert = require('assert');\n",
            ),
            (
                "test/old.js",
                "it('loads', () => { assert(require('../shop')); console.log('{') });\n",
            ),
        ];
        let project = set_up(&["node", "npm"], &files, "npm test").with_packages(version);
        project.write("shop.js", "exports.price = 2;\n");
        let test = "describe('cart', () => { it('costs (2)', () => assert.equal(require('../shop').price, 2));\n\
            it('is open', () => assert.equal(process.env.SHOP, 'open')) });\n";
        project.write("test/cart.js", test);
        project.finds_tests(
            "PROVED",
            &["costs (2) | PASS | fails", "is open | PASS | passes"],
        );
        project.judges(&[
            (
                "automated test `test/cart.js`",
                PASS,
                "2 tests passed; fails without the change",
            ),
            (
                "automated test `test/cart.js::cart > costs (2)`",
                PASS,
                "1 test passed; fails without the change",
            ),
            (
                "automated test `test/cart.js::is open`",
                PASS,
                "also passes without the change",
            ),
            (
                "command: `npm test`",
                PASS,
                "3 tests passed; fails without the change",
            ),
        ]);

        project.without_checks("npm test");
        project.write(
            "test/old.js",
            "it('is broken', () => { throw new Error('wrong sum') });\n",
        );
        project.write("test/skipped.js", "it.skip('later', () => {});\n");
        project.write("more/broken.js", "require('./missing');\n");
        project.write(
            "more/exits.js",
            "it('a', () => {}); it('b', () => process.exit(0));\n",
        );
        project.write(
            "bare/package.json",
            r#"{"scripts": {"test": "mocha --no-config"}}"#,
        );
        project.write("bare/test/a.js", "it.skip('later', () => {});\n");
        project.judges(&[
            ("automated test `test/cart.js`", PASS, "2 tests passed"),
            ("automated test `test/old.js`", FAIL, "1 test failed"),
            (
                "automated test `test/skipped.js`",
                UNVERIFIED,
                "no test ran: 1 skipped",
            ),
            ("automated test `test/cart.js::open`", UNVERIFIED, NONE_RAN),
            ("automated test `test/cart.js::gone`", UNVERIFIED, NONE_RAN),
            ("automated test `more/broken.js`", FAIL, NOT_LOADED),
            (
                "automated test `more/exits.js`",
                UNVERIFIED,
                "never reported",
            ),
            (
                "command: `npm test --prefix bare`",
                UNVERIFIED,
                "no test ran: 1 skipped",
            ),
        ]);
        assert_contains(
            &project.validate_report(),
            "FAIL is broken\nError: wrong sum",
        );
    }
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn playwright() {
    let chromium = which::which("chromium").expect("this test needs Chromium; .ci/run installs it");
    // Debian's build looks for updates, and a failure after a denied connection is no result.
    let launch =
        json!({"executablePath": chromium, "args": ["--host-resolver-rules=MAP * ~NOTFOUND"]});
    let use_ = json!({"screenshot": "only-on-failure", "trace": "retain-on-failure", "launchOptions": launch});
    offline(|| {
        for version in ["runners", "old_runners"] {
            let settings = format!("module.exports = {{ testDir: './e2e', use: {use_} }};\n");
            let files = [
                (
                    "package.json",
                    r#"{"scripts": {"test": "playwright test"}}"#,
                ),
                ("playwright.config.js", &settings),
                ("shop.js", "exports.price = 1;\n"),
                (
                    "e2e/fixtures.js",
                    "module.exports = require('@playwright/test');\n",
                ),
            ];
            let project = set_up(&["node", "npm"], &files, "npm test").with_packages(version);
            ["awk", "id", "stat", "cut"]
                .iter()
                .for_each(|name| project.machine.add_system_program(name));
            let file =
                |body: &str| format!("const {{ test, expect }} = require('./fixtures');\n{body}\n");
            project.write("shop.js", "exports.price = 2;\n");
            let test = "test.describe('cart', () => { test('costs', () => expect(require('../shop').price).toBe(2)); test('costs little', () => {}) });";
            project.write("e2e/cart.spec.js", &file(test));
            project.finds_tests(
                "PROVED",
                &["costs | PASS | fails", "costs little | PASS | passes"],
            );
            project.judges(&[
                (
                    "automated test `e2e/cart.spec.js::cart > costs`",
                    PASS,
                    "1 test passed; fails without the change",
                ),
                (
                    "command: `npm test`",
                    PASS,
                    "2 tests passed; fails without the change",
                ),
            ]);

            project.without_checks("npm test");
            let page = "test('shows', async ({ page }) => { await page.setContent('<b>1</b>'); expect(await page.textContent('b')).toBe('2') });";
            let browser = if version == "runners" {
                page
            } else {
                "test('shows', () => expect(1).toBe(2));"
            };
            project.write("e2e/page.spec.js", &file(browser));
            project.write(
                "e2e/skipped.spec.js",
                &file("test.skip('a', () => {}); test.fixme('b', () => {});"),
            );
            project.write("e2e/broken.spec.js", "require('./missing');\n");
            let run = project.judges(&[
                ("automated test `e2e/page.spec.js`", FAIL, "1 test failed"),
                (
                    "automated test `e2e/skipped.spec.js`",
                    UNVERIFIED,
                    "no test ran: 2 skipped",
                ),
                (
                    "automated test `e2e/cart.spec.js::gone`",
                    UNVERIFIED,
                    NONE_RAN,
                ),
                ("automated test `e2e/broken.spec.js`", FAIL, NOT_LOADED),
            ]);
            if version == "runners" {
                run.says("Screenshots and traces are kept in .git/caf/logs/T-1/002-validate.files");
                project.as_the_person(
                    "cd .git/caf/logs/T-1/002-validate.files/test-results/page-shows; ls trace.zip test-failed-1.png",
                );
            }
        }
    });
}

#[test]
#[ignore = "needs Django"]
fn django() {
    let manage = "import os, sys\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\n\
        from django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n";
    let settings = "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop', 'django.contrib.auth', 'django.contrib.contenttypes']\n\
        DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}\n";
    let case = |body: &str| {
        format!(
            "import shop, unittest\nfrom django.test import TestCase\nclass Cart(TestCase):\n{body}\n"
        )
    };
    let check = ".venv/bin/python manage.py test --noinput";
    offline(|| {
        for version in ["django==4.2.*", "django==5.2.*"] {
            let files = [
                ("manage.py", manage),
                ("settings.py", settings),
                ("requirements.txt", version),
                ("shop/__init__.py", "PRICE = 1\n"),
            ];
            let wheels = Machine::tools().join("wheels");
            let project = set_up(&["python3"], &files, check)
                .with_variable("PIP_NO_INDEX", "1")
                .with_variable("PIP_FIND_LINKS", wheels.to_str().unwrap());
            project.write("shop/__init__.py", "PRICE = 2\n");
            project.write(
                "shop/tests.py",
                &case("  def test_costs(self):\n    'Two.'\n    assert shop.PRICE == 2\n  def test_is(self): assert shop.PRICE"),
            );
            project.finds_tests(
                "PROVED",
                &["test_costs | PASS | fails", "test_is | PASS | passes"],
            );
            let tests = project.read("shop/tests.py");
            let with_user = "  def test_costs(self):\n    from django.contrib.auth.models import User\n    \
                User.objects.create(username='a')\n    assert shop.price() == 2";
            project.write("shop/tests.py", &case(with_user));
            let code = "PRICE = int('2')\ndef price():\n    is_open = True\n    return PRICE\n";
            assert_eq!(
                project
                    .misses_a_mutant("shop/__init__.py", code, 1)
                    .stderr
                    .matches("in a loaded runner")
                    .count(),
                2
            );
            project.write("shop/tests.py", &tests);
            project.judges(&[
                (
                    "automated test `shop/tests.py`",
                    PASS,
                    "2 tests passed; fails without the change",
                ),
                (
                    "automated test `shop/tests.py::Cart::test_is`",
                    PASS,
                    "1 test passed; also passes",
                ),
                (
                    &format!("command: `{check}`"),
                    PASS,
                    "2 tests passed; fails without the change",
                ),
            ]);

            project.without_checks(check);
            project.write(
                "shop/test_skipped.py",
                &case("  @unittest.skip('')\n  def test_a(self): pass"),
            );
            project.write("shop/test_broken.py", "import missing\n");
            project.write(
                "shop/test_wrong.py",
                &case("  def test_a(self): self.fail()"),
            );
            project.judges(&[
                (
                    "automated test `shop/test_skipped.py`",
                    UNVERIFIED,
                    "no test ran: 1 skipped",
                ),
                (
                    "automated test `shop/tests.py::test_gone`",
                    UNVERIFIED,
                    NONE_RAN,
                ),
                ("automated test `shop/test_broken.py`", FAIL, NOT_LOADED),
                ("automated test `shop/test_wrong.py`", FAIL, "1 test failed"),
            ]);
        }
    });
}

#[test]
#[ignore = "needs RSpec"]
fn rspec() {
    offline(|| {
        let files = [
            ("Gemfile", "gem 'rspec'\n"),
            ("lib/shop.rb", "PRICE = 1\n"),
            (".rspec", "--require shop\n"),
        ];
        let project = set_up(&[], &files, "bundle exec rspec");
        ["ruby", "bundle", "rspec"]
            .iter()
            .for_each(|name| project.machine.add_system_program(name));
        // The system's gems stand in for a download.
        project.replace(
            "caf.yaml",
            "BUNDLE_PATH: vendor/bundle",
            "BUNDLE_PATH__SYSTEM: 'true'",
        );
        let project = project.with_files(&[]);
        project.write("lib/shop.rb", "PRICE = 2\n");
        let group = |body: &str| format!("RSpec.describe 'cart' do\n{body}\nend\n");
        project.write(
            "spec/cart_spec.rb",
            &group("it('costs') { expect(PRICE).to eq 2 }\nit('costs little') { expect(PRICE).to be < 3 }"),
        );
        project.finds_tests(
            "PROVED",
            &["costs | PASS | fails", "costs little | PASS | passes"],
        );
        project.judges(&[
            (
                "automated test `spec/cart_spec.rb`",
                PASS,
                "2 tests passed; fails without the change",
            ),
            (
                "automated test `spec/cart_spec.rb::cart > costs`",
                PASS,
                "1 test passed; fails without the change",
            ),
            (
                "command: `bundle exec rspec --format documentation`",
                PASS,
                FAILS,
            ),
        ]);

        project.misses_a_mutant("lib/shop.rb", "PRICE = 2\nIS_OPEN = true\n", 1);

        project.without_checks("bundle exec rspec");
        project.write(
            "spec/skipped_spec.rb",
            &group("xit('a') { }\nit('b') { pending; raise }"),
        );
        project.write(
            "spec/exits_spec.rb",
            &group("it('a') { }\nit('b') { exit 0 }\nit('c') { raise }"),
        );
        project.write("spec/broken_spec.rb", "require 'missing'\n");
        project.write(
            "spec/wrong_spec.rb",
            &group("it('a') { expect(1).to eq 2 }"),
        );
        project.judges(&[
            (
                "automated test `spec/skipped_spec.rb`",
                UNVERIFIED,
                "no test ran: 2 skipped",
            ),
            (
                "automated test `spec/exits_spec.rb`",
                UNVERIFIED,
                "stopped before all its tests",
            ),
            (
                "automated test `spec/cart_spec.rb::gone`",
                UNVERIFIED,
                NONE_RAN,
            ),
            ("automated test `spec/broken_spec.rb`", FAIL, NOT_LOADED),
            ("automated test `spec/wrong_spec.rb`", FAIL, "1 test failed"),
        ]);
    });
}

/// `shop` is a module of the project, and uses JUnit 4.
fn java_project(program: &str, build_files: &[(&str, &str)], prepare: impl FnOnce(&Project)) {
    let class = |name: &str, body: &str| {
        format!("package shop;\nimport org.junit.*;\npublic class {name} {{\n{body}\n}}\n")
    };
    let price = |price: u8| {
        format!("package shop;\nclass Cart {{ static int price() {{ return {price}; }} }}\n")
    };
    let (code, tests, check) = (
        "shop/src/main/java/shop/Cart.java",
        "shop/src/test/java/shop",
        format!("{program} test"),
    );
    let (old_test, old_code) = (
        class("OldTest", "@Test public void loads() { Cart.price(); }"),
        price(1),
    );
    let old_path = format!("{tests}/OldTest.java");
    let project = set_up(
        &[],
        &[build_files, &[(code, &old_code), (&old_path, &old_test)]].concat(),
        &check,
    );
    project.machine.add_system_program("java");
    prepare(&project);
    let write =
        |name: &str, body: &str| project.write(&format!("{tests}/{name}.java"), &class(name, body));
    let proof = |name: &str| format!("automated test `{tests}/{name}`");

    project.write(code, &price(2));
    write(
        "CartTest",
        "@Test public void costs() { Assert.assertEquals(2, Cart.price()); }\n@Test public void is() { Assert.assertTrue(Cart.price() > 0); }",
    );
    project.finds_tests("PROVED", &["costs | PASS | fails", "is | PASS | passes"]);
    project.judges(&[(
        &proof("CartTest.java::costs"),
        PASS,
        "1 test passed; fails without the change",
    )]);

    // Both runners write the same reports, and Gradle is slower to start.
    if program == "mvn" {
        project.misses_a_mutant(
            code,
            &price(2).replace("static", "boolean isOpen = true;\nstatic"),
            1,
        );
    }

    project.without_checks(&check);
    write("SkippedTest", "@Ignore @Test public void later() {}");
    write("WrongTest", "@Test public void adds() { Assert.fail(); }");
    project.judges(&[
        (&proof("CartTest.java"), PASS, "2 tests passed"),
        (
            &proof("SkippedTest.java"),
            UNVERIFIED,
            "no test ran: 1 skipped",
        ),
        (&proof("CartTest.java::gone"), UNVERIFIED, NONE_RAN),
        (&proof("WrongTest.java"), FAIL, "1 test failed"),
    ]);
    write("WrongTest", "int sum = missing();");
    project.judges(&[(&proof("WrongTest.java"), FAIL, NOT_LOADED)]);
}

#[test]
#[ignore = "needs Maven and JUnit"]
fn maven() {
    // The plug-ins are Debian's, in whichever version it has.
    let plugin = |name: &str| {
        let versions = std::fs::read_dir(format!(
            "/usr/share/maven-repo/org/apache/maven/plugins/maven-{name}-plugin"
        ))
        .unwrap();
        let version = versions
            .map(|version| version.unwrap().file_name())
            .min()
            .unwrap();
        format!(
            "<plugin><artifactId>maven-{name}-plugin</artifactId><version>{}</version></plugin>",
            version.display()
        )
    };
    let named = "<groupId>shop</groupId><artifactId>all</artifactId><version>1</version>";
    let outer = format!(
        "<project><modelVersion>4.0.0</modelVersion>{named}<packaging>pom</packaging><modules><module>shop</module></modules>\
        <properties><maven.compiler.release>11</maven.compiler.release></properties><build><plugins>{}</plugins></build></project>",
        ["resources", "compiler", "surefire"].map(plugin).concat()
    );
    let inner = format!(
        "<project><modelVersion>4.0.0</modelVersion><parent>{named}</parent><artifactId>shop</artifactId><dependencies><dependency>\
        <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies></project>"
    );
    let settings = "<settings><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf><url>file:///usr/share/maven-repo</url></mirror></mirrors></settings>";
    offline(|| {
        java_project(
            "mvn",
            &[("pom.xml", &outer), ("shop/pom.xml", &inner)],
            |project| {
                project.machine.add_system_program("mvn");
                project.write("../home/.m2/settings.xml", settings);
            },
        );
    });
}

#[test]
#[ignore = "needs Gradle and JUnit"]
fn gradle() {
    let build = "plugins { id 'java' }\ndependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n";
    offline(|| {
        let files = [
            ("settings.gradle", "include 'shop'\n"),
            ("shop/build.gradle", build),
        ];
        java_project("gradle", &files, |project| {
            project.machine.add_tool("gradle")
        });
    });
}
