//! Map folders, text assets and server configs, from made-up files and from the corpus of real ones.

mod asset_folders;
mod broken_maps;
mod corpus_assets;
mod corpus_layouts;
mod corpus_maps;
mod corpus_saves;
mod exports;
mod imports;
mod layout_tables;
mod layout_toml;
mod pictures;
mod saves;
mod server_settings;
mod support;
mod versions;
