//! The action `resolve_nodes`: the tree that a surface displays, after each step of a case.
//!
//! The ids, types and values of the nodes and the data model are compared. Notifications, node
//! identity and dispatched actions belong to a live renderer, and are not.

use crate::case::{Case, CaseResult, as_list, ensure, ensure_equal, to_document, to_json};
use a2ui_batch::resolve::{Resolver, Scope};
use a2ui_batch::{Catalogs, Protocol, RendererState};
use serde_json::{Map, Value as Json, json};

/// A surface that the steps change. Removing a component is no message, so the components are kept
/// here, and a state is built for each comparison.
struct Fixture {
    catalogs: Catalogs,
    protocol: Protocol,
    components: Map<String, Json>,
    data_updates: Vec<Json>,
}

/// A displayed node, or `null` for a child that is not defined, and the absolute path of its data scope.
struct MountedNode {
    node: Json,
    scope: String,
}

impl Fixture {
    fn add_components(&mut self, components: &Json) {
        for component in as_list(components) {
            self.components.insert(component["id"].as_str().unwrap().into(), component.clone());
        }
    }

    fn write_data(&mut self, path: &str, value: &Json) {
        self.data_updates.push(json!({"surfaceId": "s", "path": path, "value": value}));
    }

    fn build_state(&self) -> Result<RendererState, String> {
        let catalog_id = self.catalogs.ids().next().unwrap();
        let components: Vec<_> = self.components.values().collect();
        let mut bodies =
            vec![("createSurface", json!({"surfaceId": "s", "catalogId": catalog_id}))];
        if !components.is_empty() {
            bodies.push(("updateComponents", json!({"surfaceId": "s", "components": components})));
        }
        bodies.extend(self.data_updates.iter().map(|body| ("updateDataModel", body.clone())));
        let mut state = RendererState::new(self.catalogs.clone());
        for (kind, body) in bodies {
            let message = to_document(&json!({"version": self.protocol.name(), kind: body}));
            state.apply(message.value()).map_err(|error| error.to_string())?;
        }
        Ok(state)
    }

    /// Returns the node at `address`, such as `root/children/1/child`, if it is displayed.
    fn find_node(&self, tree: &Json, address: &str) -> Option<MountedNode> {
        let mut mounted =
            MountedNode { node: tree.as_object().map(|_| tree.clone())?, scope: "/".into() };
        let mut segments = address.split('/').skip(1);
        while let Some(property) = segments.next() {
            let mut reference = &self.components[mounted.node["id"].as_str()?][property];
            let mut occurrence = 0;
            while !reference.is_string() {
                let segment = segments.next()?;
                if let Some(path) = reference["path"].as_str() {
                    mounted.scope =
                        format!("{}/{segment}", Scope::at(&mounted.scope).absolute(path));
                    occurrence = segment.parse().ok()?;
                    reference = &reference["componentId"];
                } else if let Some(items) = reference.as_array() {
                    let index: usize = segment.parse().ok()?;
                    reference = items.get(index)?;
                    occurrence = items[..index].iter().filter(|item| *item == reference).count();
                } else {
                    reference = reference.get(segment)?;
                }
            }
            if !self.components.contains_key(reference.as_str()?) {
                return Some(MountedNode { node: Json::Null, ..mounted });
            }
            let children = as_list(&mounted.node["children"]).iter();
            mounted.node =
                children.filter(|child| child["id"] == *reference).nth(occurrence)?.clone();
        }
        Some(mounted)
    }

    fn apply_step(&mut self, step: &Json) -> CaseResult {
        match step["op"].as_str().unwrap() {
            "set_data" => self.write_data(step["path"].as_str().unwrap(), &step["value"]),
            "update_components" => self.add_components(&step["components"]),
            "remove_component" => {
                _ = self.components.remove(step["component_id"].as_str().unwrap())
            }
            "write" => {
                let tree = resolve_tree(&self.build_state()?);
                let mounted =
                    self.find_node(&tree, step["node"].as_str().unwrap()).ok_or("no node")?;
                let component = &self.components[mounted.node["id"].as_str().unwrap()];
                let binding = &component[step["property"].as_str().unwrap()];
                let path = binding.get("@path").unwrap_or(&binding["path"]).as_str().unwrap();
                self.write_data(&Scope::at(&mounted.scope).absolute(path), &step["value"]);
            }
            "process_messages" => {
                for message in as_list(&step["messages"]) {
                    if message.get("deleteSurface").is_some() {
                        self.components.clear();
                    }
                    let body = message.get("createSurface").unwrap_or(&message["updateComponents"]);
                    self.add_components(&body["components"]);
                    if let Some(data) = body.get("dataModel") {
                        self.write_data("/", data);
                    }
                    self.data_updates.extend(message.get("updateDataModel").cloned());
                }
            }
            "dispose" => self.components.clear(),
            "invoke" => {}
            other => return Err(format!("the runner has no operation {other:?}")),
        }
        Ok(())
    }

    fn check_expectation(&self, expected: &Json) -> CaseResult {
        let state = self.build_state()?;
        for (path, value) in expected["data"].as_object().into_iter().flatten() {
            ensure_equal(&to_json(state.surface("s").unwrap().data_at(path).unwrap()), value)?;
        }
        let tree = resolve_tree(&state);
        let mut node_count = 0;
        for (address, expected) in expected["nodes"].as_object().unwrap() {
            let mounted =
                self.find_node(&tree, address).ok_or(format!("{address} is not in {tree}"))?;
            // A renderer mounts a placeholder for a missing child, which has no node here.
            if mounted.node.is_null() {
                let state = expected["state"].as_str().unwrap_or("pending");
                ensure(state == "pending", || format!("{address} is not displayed"))?;
                continue;
            }
            check_node(&mounted, expected).map_err(|reason| format!("{address}: {reason}"))?;
            node_count += 1;
        }
        ensure(count_nodes(&tree) == node_count, || format!("{tree} has other nodes"))
    }
}

fn resolve_tree(state: &RendererState) -> Json {
    to_json(&Resolver::new().surfaces(state)[0].tree)
}

fn count_nodes(node: &Json) -> usize {
    usize::from(node.is_object())
        + as_list(&node["children"]).iter().map(count_nodes).sum::<usize>()
}

fn check_node(mounted: &MountedNode, expected: &Json) -> CaseResult {
    let node = &mounted.node;
    let scope = json!(mounted.scope);
    for (key, actual) in
        [("component_id", &node["id"]), ("type", &node["component"]), ("data_path", &scope)]
    {
        expected.get(key).map_or(Ok(()), |expected| ensure_equal(actual, expected))?;
    }
    check_property(&node["props"], &expected["props"])
}

/// Compares the resolved value `actual` with `expected`, in which a binding is wrapped.
fn check_property(actual: &Json, expected: &Json) -> CaseResult {
    match expected {
        Json::Null => Ok(()),
        // A child is compared under its own address.
        Json::Object(members) if members.contains_key("node") => Ok(()),
        Json::Object(_) if expected["action"] == true => {
            ensure(actual.is_object(), || format!("{actual} is not an action"))
        }
        Json::Object(members) if members.contains_key("writable") => {
            ensure_equal(actual, &expected["value"])
        }
        Json::Object(members) => {
            members.iter().try_for_each(|(key, value)| check_property(&actual[key], value))
        }
        Json::Array(items) => items
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| check_property(&actual[index], item)),
        _ => ensure_equal(actual, expected),
    }
}

pub fn run_resolve_nodes(case: &Case) -> CaseResult {
    let source: Json = serde_yaml_ng::from_str(&case.read_file(case.get_str("fixture"))).unwrap();
    let catalog = case.load_catalog(&source["catalog"].as_str().unwrap().into()).unwrap();
    let mut fixture = Fixture {
        protocol: *catalog.protocols().last().unwrap(),
        catalogs: Catalogs::new([catalog]).unwrap(),
        components: Map::new(),
        data_updates: Vec::new(),
    };
    fixture.add_components(&source["components"]);
    fixture.write_data("/", &source["data"]);
    fixture.check_expectation(&case.json["expect"])?;
    for (index, step) in as_list(&case.json["steps"]).iter().enumerate() {
        let result =
            fixture.apply_step(step).and_then(|()| fixture.check_expectation(&step["expect"]));
        result.map_err(|reason| format!("step {index}: {reason}"))?;
    }
    Ok(())
}
