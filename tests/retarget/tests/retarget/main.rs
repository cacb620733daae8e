//! The project's own cases, and a slice of each third-party set.

mod bfloats;
mod contract;
mod graphs;
mod interfaces;
mod kept;
mod limits;
mod lines;
mod matrices;
mod opencl;
mod refusals;
mod special_values;
mod stages;
mod values;

use anyhow::{Result, ensure};
use libtest_mimic::{Arguments, Trial};
use spvc_drivers::Driver;
use spvc_retarget::opencl::{Route, programs::Program, random_runs};
use spvc_retarget::{Compiler, Tally, cases, llama, piglit_doubles, piglit_int64, piglit_opencl};

fn main() -> Result<()> {
    spvc_harness::use_driver_processes();
    spvc_drivers::newest_validator::turn_on();
    let mut trials = vec![
        trial("piglit::int64", |compiler| {
            all_pass(piglit_int64::run(compiler, 9, 4, Driver::Llvmpipe)?)
        }),
        trial("piglit::doubles", |compiler| {
            all_pass(piglit_doubles::run(compiler, 23, 3, Driver::Llvmpipe)?)
        }),
        trial(
            "piglit::opencl::maths",
            special_values::maths_is_within_opencls_bounds,
        ),
        trial("special_values::opencl", special_values::are_opencls),
        trial(
            "opencl::lost_arrays",
            opencl::a_module_that_has_lost_an_array_is_refused,
        ),
        trial("opencl::zig", opencl::zig_kernels_run),
        trial("opencl::null", opencl::a_null_buffer_is_a_constant),
        trial("opencl::random", |compiler| {
            all_pass(random_runs::run(
                compiler,
                0..18,
                Route::Source,
                &opencl::DRIVERS,
            )?)
        }),
        trial("opencl::ggml", |compiler| {
            opencl::a_real_program_runs(compiler, Program::Ggml, 9, "softmax_f32.cl")
        }),
        trial("opencl::pyfai", |compiler| {
            opencl::a_real_program_runs(compiler, Program::Pyfai, 5, "kahan.cl")
        }),
        trial("opencl::darktable", |compiler| {
            opencl::a_real_program_runs(compiler, Program::Darktable, 7, "sharpen.cl")
        }),
        trial("llama::compile", |compiler| {
            all_pass(llama::compile(compiler, 22)?)
        }),
        trial("llama::run", |compiler| {
            all_pass(llama::compare(compiler, 11, Driver::Lavapipe)?)
        }),
        trial("llama::matrices::compile", |compiler| {
            all_pass(llama::matrices::compile(compiler, 7)?)
        }),
        trial("llama::matrices::run", |compiler| {
            all_pass(llama::matrices::compare(compiler, 13, Driver::NewLavapipe)?)
        }),
        trial(
            "matrices::specialized",
            matrices::sizes_and_orders_that_the_host_sets_work,
        ),
        trial(
            "matrices::tiled",
            matrices::a_shape_that_the_device_lacks_is_tiled,
        ),
        trial(
            "matrices::no_subgroups",
            matrices::a_device_without_subgroups_is_told_what_it_needs,
        ),
        trial("bfloats::rounding", bfloats::conversions_round_once),
        trial("graphs::random", graphs::random_graphs_take_the_same_paths),
        trial(
            "graphs::long",
            graphs::long_rows_of_branches_are_not_nesting,
        ),
        trial(
            "interfaces::graphics",
            interfaces::a_draw_keeps_its_interface_and_its_pixels,
        ),
        trial(
            "interfaces::addresses",
            interfaces::physical_pointers_need_no_int64,
        ),
        trial(
            "interfaces::image_atomics",
            interfaces::image_atomics_pass_through,
        ),
        trial(
            "interfaces::unusual",
            interfaces::unusual_inputs_and_images_keep_their_reflection,
        ),
        trial("interfaces::images", interfaces::images_cross_between_apis),
        trial(
            "interfaces::sizes",
            interfaces::the_host_sets_what_an_opencl_kernel_leaves_open,
        ),
        trial(
            "refusals::named",
            refusals::each_names_its_construct_and_place,
        ),
        trial(
            "kept::others",
            kept::other_peoples_shaders_keep_their_contracts,
        ),
        trial(
            "values::push_range",
            values::a_stage_reads_only_its_own_push_constants,
        ),
        trial(
            "values::shared_binding",
            values::blocks_share_a_binding_on_opengl,
        ),
        trial(
            "values::covered_binding",
            values::a_binding_that_an_array_would_cover_moves_on_opengl,
        ),
        trial(
            "values::widened_constant",
            values::a_constant_is_widened_in_every_version,
        ),
        trial(
            "values::halves",
            values::halves_keep_their_matrices_and_their_rounding,
        ),
        trial("stages::narrow_varyings", stages::stages_agree_on_16_bits),
        trial(
            "limits::nesting",
            limits::nesting_past_the_limit_of_kir_is_laid_out_in_a_row,
        ),
        trial(
            "limits::table",
            limits::a_table_past_one_instruction_names_the_limit,
        ),
        trial(
            "values::bit_counts",
            values::bits_are_counted_at_every_width,
        ),
        trial(
            "stages::half_derivatives",
            stages::halves_have_derivatives_and_are_interpolated,
        ),
        trial(
            "stages::first_instance",
            stages::opengl_adds_the_first_instance_where_it_can,
        ),
        trial(
            "values::volatile",
            values::volatile_local_memory_stays_volatile,
        ),
        trial(
            "values::coherent",
            values::an_image_is_as_coherent_as_a_function_takes_it,
        ),
        trial("lines::debug_info", lines::debug_info_keeps_them),
        trial("lines::refusal", lines::a_refusal_names_them),
        trial("refusals::damaged", refusals::damage_never_causes_a_panic),
    ];
    for path in cases::paths()? {
        let name = format!("cases::{}", path.file_name().unwrap_or_default().display());
        trials.push(trial(&name, move |compiler| cases::check(compiler, &path)));
    }
    for path in opencl::paths()? {
        let name = format!("opencl::{}", path.file_name().unwrap_or_default().display());
        trials.push(trial(&name, move |compiler| {
            opencl::kernels_give_pocls_results(compiler, &path)
        }));
    }
    for (route, every) in Route::ALL.into_iter().zip([17, 29, 31, 23, 19]) {
        trials.push(trial(
            &format!("piglit::opencl::{route}"),
            move |compiler| piglit(compiler, route, every),
        ));
    }
    for path in kept::paths()? {
        let name = format!("kept::{}", path.file_name().unwrap_or_default().display());
        trials.push(trial(&name, move |compiler| {
            kept::a_shader_keeps_its_contract(compiler, &path)
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn trial(name: &str, check: impl FnOnce(&Compiler) -> Result<()> + Send + 'static) -> Trial {
    Trial::test(name, || {
        Compiler::start()
            .and_then(|compiler| check(&compiler))
            .map_err(|error| format!("{error:#}").into())
    })
}

fn all_pass(tally: Tally) -> Result<()> {
    ensure!(
        tally.passed() > 0 && tally.passed() == tally.count(|_| true),
        "{tally}"
    );
    Ok(())
}

fn piglit(compiler: &Compiler, route: Route, every: usize) -> Result<()> {
    let (folders, driver) = (piglit_opencl::GROUPS[0].1, Driver::SwiftShader);
    let tally = piglit_opencl::run(
        compiler,
        &piglit_opencl::Run {
            folders,
            only: "",
            every,
            route,
            driver,
        },
    )?;
    all_pass(tally)
}
