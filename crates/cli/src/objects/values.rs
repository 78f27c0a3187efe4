//! Points, materials and culling as they are typed. The cluster judges the numbers themselves.

use worldkeep_api::{convert::guid_text, v1};
use worldkeep_world::{Uuid, space::REGIONS_PER_SIDE};

fn numbers(text: &str) -> Option<Vec<f32>> {
    text.split(',').map(|number| number.trim().parse().ok()).collect()
}

pub fn vector(text: &str) -> Result<v1::Vector, &'static str> {
    match numbers(text).as_deref() {
        Some(&[x, y, z]) => Ok(v1::Vector { x, y, z }),
        _ => Err("expected three numbers, such as -12.5,30,8"),
    }
}

pub fn region(text: &str) -> Result<v1::Region, &'static str> {
    let cell = |text: &str| text.trim().parse().ok().filter(|&cell| cell < u32::from(REGIONS_PER_SIDE));
    let region = text.split_once(',').and_then(|(x, z)| Some(v1::Region { x: cell(x)?, z: cell(z)? }));
    region.ok_or("expected a column and a row from 0 to 63, such as 32,31")
}

/// One number stands for all three axes.
pub fn scale(text: &str) -> Result<v1::Vector, &'static str> {
    match numbers(text).as_deref() {
        Some(&[all]) => Ok(v1::Vector { x: all, y: all, z: all }),
        _ => vector(text).map_err(|_| "expected one number, or three such as 1,2,1"),
    }
}

pub fn material(text: &str) -> Result<v1::Material, &'static str> {
    const FORM: &str = "expected an index, a palette's GUID and an index such as GUID:2, or none";
    let (palette, index) = match text.trim().split_once(':') {
        Some((palette, index)) => (Uuid::try_parse(palette).map_err(|_| FORM)?, index),
        None if text.trim().eq_ignore_ascii_case("none") => (Uuid::nil(), "-1"),
        None => (Uuid::nil(), text),
    };
    Ok(v1::Material { palette: guid_text(palette), index: index.trim().parse().map_err(|_| FORM)? })
}

pub fn culling(text: &str) -> Result<v1::Culling, &'static str> {
    let own = |[x, y, z]: [f32; 3], centre: [f32; 3], distance| {
        let centre = Some(v1::Vector { x: centre[0], y: centre[1], z: centre[2] });
        let volume = v1::CullingVolume { centre, size: Some(v1::Vector { x, y, z }), distance };
        Ok(v1::Culling { ignore_asset: false, volume: Some(volume) })
    };
    match (text.trim().to_lowercase().as_str(), numbers(text).as_deref()) {
        ("asset", _) => Ok(v1::Culling::default()),
        ("off", _) => Ok(v1::Culling { ignore_asset: true, volume: None }),
        (_, Some(&[x, y, z, width, height, depth])) => own([width, height, depth], [x, y, z], 0.0),
        (_, Some(&[x, y, z, width, height, depth, far])) => own([width, height, depth], [x, y, z], far),
        _ => Err("expected asset, off, or a volume: its centre, its size and perhaps a distance"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_type_them_and_nothing_is_ignored() {
        assert_eq!(vector("-1, 2.5 ,-3e1"), Ok(v1::Vector { x: -1.0, y: 2.5, z: -30.0 }));
        assert!(["", "1,2", "1,2,3,4", "1,,3", "a,b,c"].iter().all(|text| vector(text).is_err()));
        assert_eq!(scale("2"), vector("2,2,2"));
        assert_eq!(material("None"), Ok(v1::Material { palette: String::new(), index: -1 }));
        let named = material("00112233-4455-6677-8899-AABBCCDDEEFF:3").unwrap();
        assert_eq!((named.palette.as_str(), named.index), ("00112233445566778899aabbccddeeff", 3));
        assert!(["red", "red:1", "1.5"].iter().all(|text| material(text).is_err()));
        let volume = culling("0,-1,0,4,5,6,70").unwrap().volume.unwrap();
        assert_eq!(
            (volume.centre, volume.size, volume.distance),
            (vector("0,-1,0").ok(), vector("4,5,6").ok(), 70.0)
        );
        assert!(culling("OFF").unwrap().ignore_asset && culling("1,2,3").is_err());
    }
}
