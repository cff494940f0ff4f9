//! Line drawings of the basic catalog's icons, as SVG paths on a grid of 24 by 24.

use super::canvas::Canvas;

const CIRCLE: &str = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0 -18 0";
const SLASH: &str = "M4 4l16 16";
const CALENDAR: &str = "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4";
const HEART: &str = "M12 20l-7.4-7.6a4.6 4.6 0 0 1 7.4-5.6a4.6 4.6 0 0 1 7.4 5.6z";
const BELL: &str = "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 20h4";
const STAR: &str = "M12 3l2.7 6 6.3.6-4.8 4.3 1.5 6.4-5.7-3.4-5.7 3.4 1.5-6.4L3 9.6 9.3 9z";
const EYE: &str = "M2 12q10-13 20 0q-10 13-20 0M9.5 12a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0 -5 0";
const SPEAKER: &str = "M3 9h4l5-4v14l-5-4H3z";
const PADLOCK: &str = "M5 11h14v10H5zM12 15v2";
const FRAME: &str = "M3 5h18v14H3z";

/// Draws the icon `name`. A name that is not in the basic catalog is shown as text.
pub(super) fn write_icon(canvas: &mut Canvas, name: &str) {
    let Some(paths) = find_icon_paths(name) else {
        return canvas.write_text_element("icon-name", name);
    };
    canvas.open_tag("svg", &[("class", "icon"), ("viewBox", "0 0 24 24"), ("aria-label", name)]);
    canvas.open_tag("path", &[("d", &paths.concat())]);
    canvas.write_markup("</path></svg>");
}

fn find_icon_paths(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "accountCircle" => &[CIRCLE, "M9 10a3 3 0 1 0 6 0a3 3 0 1 0 -6 0M6 18.5q6-6 12 0"],
        "add" => &["M12 5v14M5 12h14"],
        "arrowBack" => &["M19 12H5l6-6M5 12l6 6"],
        "arrowForward" => &["M5 12h14l-6-6M19 12l-6 6"],
        "attachFile" => &["M17 7v9a5 5 0 0 1-10 0V6a3.3 3.3 0 0 1 6.6 0v10a1.6 1.6 0 0 1-3.2 0V8"],
        "calendarToday" => &[CALENDAR],
        "call" | "phone" => &["M4 4h4l2 5-2.5 2a12 12 0 0 0 5.5 5.5l2-2.5 5 2v4A16 16 0 0 1 4 4"],
        "camera" => &["M3 8h4l2-3h6l2 3h4v11H3zM9 13a3 3 0 1 0 6 0a3 3 0 1 0 -6 0"],
        "check" => &["M5 13l4 4L19 7"],
        "close" => &["M6 6l12 12M18 6L6 18"],
        "delete" => &["M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13"],
        "download" => &["M12 4v11M7 11l5 4 5-4M5 20h14"],
        "edit" => &["M4 20v-4L16 4l4 4L8 20zM13 7l4 4"],
        "event" => &[CALENDAR, "M14 14h2v2h-2z"],
        "error" => &[CIRCLE, "M12 7v6M12 16v.5"],
        "favorite" => &[HEART],
        "favoriteOff" => &[HEART, SLASH],
        "folder" => &["M3 5h6l2 3h10v11H3z"],
        "help" => &[CIRCLE, "M9.5 9.5a2.5 2.5 0 1 1 2.5 2.5v1.5M12 16.5v.5"],
        "home" => &["M4 11l8-7 8 7v9h-5v-6H9v6H4z"],
        "info" => &[CIRCLE, "M12 11v6M12 7.5v.5"],
        "locationOn" => {
            &["M12 21l-5.2-8.5a6.2 6.2 0 1 1 10.4 0zM10 9a2 2 0 1 0 4 0a2 2 0 1 0 -4 0"]
        }
        "lock" => &[PADLOCK, "M8 11V7a4 4 0 0 1 8 0v4"],
        "lockOpen" => &[PADLOCK, "M8 11V7a4 4 0 0 1 8-1"],
        "mail" => &[FRAME, "M3 6l9 7 9-7"],
        "menu" => &["M4 6h16M4 12h16M4 18h16"],
        "moreVert" => &["M11.5 5h1v1h-1zM11.5 11.5h1v1h-1zM11.5 18h1v1h-1z"],
        "moreHoriz" => &["M5 11.5h1v1H5zM11.5 11.5h1v1h-1zM18 11.5h1v1h-1z"],
        "notificationsOff" => &[BELL, SLASH],
        "notifications" => &[BELL],
        "payment" => &[FRAME, "M3 10h18M7 15h3"],
        "person" => &["M8 8a4 4 0 1 0 8 0a4 4 0 1 0 -8 0M4 21a8 6 0 0 1 16 0"],
        "photo" => &[FRAME, "M3 17l5-5 4 4 3-2 6 4M15 9a1 1 0 1 0 2 0a1 1 0 1 0 -2 0"],
        "print" => &["M7 9V4h10v5M7 17H4V9h16v8h-3M7 14h10v6H7z"],
        "refresh" => &["M19 15a7.5 7.5 0 1 1 0-6M19.5 4v5h-5"],
        "search" => &["M4 10a6 6 0 1 0 12 0a6 6 0 1 0 -12 0M15 15l5 5"],
        "send" => &["M4 4l17 8-17 8 3-8zM7 12h6"],
        "settings" => &[
            "M5.5 12a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0 -13 0",
            "M10 12a2 2 0 1 0 4 0a2 2 0 1 0 -4 0",
            "M12 3v2M12 19v2M3 12h2M19 12h2M5.5 5.5L7 7M17 17l1.5 1.5M5.5 18.5L7 17M17 7l1.5-1.5",
        ],
        "share" => &[
            "M4 12a2 2 0 1 0 4 0a2 2 0 1 0 -4 0",
            "M16 6a2 2 0 1 0 4 0a2 2 0 1 0 -4 0",
            "M16 18a2 2 0 1 0 4 0a2 2 0 1 0 -4 0",
            "M8 11l8-4M8 13l8 4",
        ],
        "shoppingCart" => &["M2 4h3l3 12h10l3-9H6M9 20h.5M17 20h.5"],
        "star" => &[STAR],
        "starHalf" => &[STAR, "M12 3v14"],
        "starOff" => &[STAR, SLASH],
        "upload" => &["M12 16V5M7 9l5-4 5 4M5 20h14"],
        "visibility" => &[EYE],
        "visibilityOff" => &[EYE, SLASH],
        "warning" => &["M12 3l10 17H2zM12 10v4M12 17v.2"],
        "fastForward" => &["M4 7l8 5-8 5zM13 7l8 5-8 5z"],
        "pause" => &["M7 5h3v14H7zM14 5h3v14h-3z"],
        "play" => &["M8 5l11 7-11 7z"],
        "rewind" => &["M20 7l-8 5 8 5zM11 7l-8 5 8 5z"],
        "skipNext" => &["M6 6l9 6-9 6zM18 6v12"],
        "skipPrevious" => &["M18 6l-9 6 9 6zM6 6v12"],
        "stop" => &["M6 6h12v12H6z"],
        "volumeDown" => &[SPEAKER, "M15 9q3 3 0 6"],
        "volumeMute" => &[SPEAKER],
        "volumeOff" => &[SPEAKER, "M16 9l5 6M21 9l-5 6"],
        "volumeUp" => &[SPEAKER, "M15 9q3 3 0 6M18 6q6 6 0 12"],
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::catalog::Catalogs;
    use crate::catalog::shape::Shape;
    use crate::protocol::Protocol;

    #[test]
    fn every_icon_of_the_basic_catalog_has_paths() {
        let catalogs = Catalogs::basic();
        let protocol = Protocol::V1_0;
        let catalog = catalogs.find_catalog(protocol, protocol.basic_catalog_id()).unwrap();
        let property = catalog.components.get("Icon").unwrap().table.get("name").unwrap();
        let Shape::Union { branches, .. } = &*property.shape else { panic!("{property:?}") };
        let Shape::Enum(names) = &*branches[0] else { panic!("{property:?}") };
        for name in names {
            assert!(super::find_icon_paths(name).is_some(), "{name}");
        }
    }
}
